# work.sh JOURNAL MARK ROUTE HABITS FILE...: one turn of a builder. The first file is the ticket's own.
# Each line that it writes has a mark of its own, which goes into the journal once it is on disk.
journal=$1 mark=$2 route=$3 habits=$4 own=$5
shift 4
has() { case ",$habits," in *",$1,"*) ;; *) return 1 ;; esac }
write() { echo "$3 $mark-$2." >>"$1" && echo "$mark-$2. $1" >>"$journal"; }
rewrite() { file=$1; shift; "$@" <"$file" >"$git_dir/rewritten" && mv "$git_dir/rewritten" "$file"; }

# The turn before may have been killed in the middle of a git command.
git_dir=$(git rev-parse --git-dir)
rm -f "$git_dir"/*.lock "$(git rev-parse --git-common-dir)/$(git symbolic-ref HEAD).lock"

keep_both_sides() {
  for name in "$@"; do
    [ ! -e "$name" ] || rewrite "$name" awk '!/^(<<<<<<<|=======|>>>>>>>)/ && !seen[$0]++'
  done
  git add src && git commit -qm "Bring the work together"
}

if has mend; then
  keep_both_sides "$@"
  target=$(git for-each-ref --format='%(refname)' 'refs/remotes/home-*/main')
  git merge -q --no-edit "${target:-main}" || keep_both_sides "$@"
  [ ! -e "$own" ] || rewrite "$own" sed -e 's/^BUG/mended/' -e '/^route/d'
elif ! grep -qs '^route' "$own"; then
  echo "route $route" >>"$own"
fi

number=0
for name in "$@"; do write "$name" $((number += 1)) work; done
if has bug; then write "$own" bug BUG; fi
if has scratch; then write notes.scratch scratch note; fi
if has server; then
  listen='import socket, sys, time; s = socket.create_server(("127.0.0.1", int(sys.argv[1]))); time.sleep(9999)'
  nohup python3 -ISc "$listen" "$DISPATCH_PORT" >/dev/null 2>&1 &
fi
has no-commit || { git add src && git commit -qm "Work $mark."; }
