"""What the trackers call each part of a ticket. Names are folded: `blocked_by` is `blockedby`.

Where a ticket has several keys of one row, the first in the row wins. A key that is in no row is text.
"""

ID = ("identifier", "key", "number", "id")
TITLE = ("title", "summary")
BODY = ("body", "description")
STATUS = ("state", "status")
URL = ("htmlurl", "url")
FOOTPRINT = ("footprint",)
INTENT = ("ownerintent",)
SUBTASKS = ("subtasks",)

# Lists of links. The first kind names what a ticket waits for, the second what waits for it.
WAITS_FOR = ("dependencies", "dependson", "blockedby", "after", "inverserelations")
HOLDS_UP = ("blocking", "blocks", "relations", "dependents")
JIRA_LINKS = ("issuelinks",)
# Within one link: its kind, and the ticket at its other end.
LINK_KIND = ("dependencytype", "type")
BLOCKER = ("dependsonid", "issue")
BLOCKED = ("relatedissue",)
BLOCKING_KINDS = ("blocks", "blockedby", "isblockedby", "dependson", "waitsfor", "conditionalblocks")
OTHER_KINDS = (
    *("parentchild", "parent", "child", "related", "relatesto", "similar", "duplicate", "duplicates"),
    *("discoveredfrom", "repliesto", "supersedes", "tracks", "causedby", "validates"),
)

# What an export wraps its tickets in, and what it says of itself beside them.
WRAPPERS = ("data", "issues", "issue", "tasks", "items", "nodes", "edges", "node", "team", "project", "cycle")
PAGING = ("total", "totalcount", "startat", "maxresults", "islast", "nextpagetoken", "pageinfo", "cursor")

CLOSED = (
    *("closed", "done", "complete", "completed", "resolved", "merged", "archived", "tombstone"),
    *("canceled", "cancelled", "duplicate", "wontfix", "won'tfix", "won'tdo"),
)
PUT_OFF = ("deferred",)

# These are left out of the spec, unless one holds a sentence.
BOOKKEEPING = frozenset(
    (
        *PAGING,
        *("id", "nodeid", "issueid", "self", "expand", "typename", "contenthash", "ordinal", "sortorder"),
        *("created", "createdat", "createddate", "updated", "updatedat", "updateddate", "closedat"),
        *("lastviewed", "statuscategorychangedate", "statuscategory", "workratio", "watches", "votes"),
        *("assignee", "assignees", "owner", "creator", "createdby", "reporter", "updateauthor"),
        *("accountid", "accounttype", "emailaddress", "timezone", "active", "isbot", "authorassociation"),
        *("avatarurl", "avatarurls", "avatarid", "iconurl", "color", "reactions", "reactiongroups"),
        *("dependencycount", "dependentcount", "commentcount", "progress", "aggregateprogress"),
        *("includescreatededit", "isminimized", "viewerdidauthor", "jsdpublic"),
    )
)
