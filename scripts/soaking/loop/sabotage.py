"""For each judge, a way to break what it judges. They spoil the scene, so they come last."""

from rig.world import until

from soaking.loop import judges


def _commit(scene, command):
    scene.home.sh("sh", "-c", f"{command} && git add src && git commit -qm Sabotage")


def land_work_twice(scene):
    _commit(scene, "cat src/t-*.txt | grep ^work > src/again.txt")


def pass_through_a_bad_tree(scene):
    _commit(scene, "echo BUG > src/bad.txt")
    _commit(scene, "rm src/bad.txt")


def delete_saved_work(scene):
    for world in scene.worlds:
        world.run("prune", "--yes")


def send_a_ticket_again_and_leave_it(scene):
    ticket = next(one for one in scene.tickets if one.name in scene.mind.heard)
    heard = scene.mind.heard[ticket.name]
    before = heard.openings
    scene.home.run("send", scene.home.ticket(ticket.name, spec=ticket.spec, branch="again"))
    until(lambda: heard.openings > before)


def damage_the_audit_log(scene):
    log = scene.home.state / "audit.jsonl"
    log.write_text(log.read_text().replace("builder", "someone", 1))


_LEFTOVERS = [
    judges.no_process_is_left,
    judges.no_worktree_is_left,
    judges.no_port_is_left,
    judges.no_claim_is_left,
]
SABOTAGE = {
    land_work_twice: [judges.landed_once_or_needs_someone],
    pass_through_a_bad_tree: [judges.target_always_passed],
    delete_saved_work: [judges.nothing_written_is_lost],
    send_a_ticket_again_and_leave_it: [judges.reached_the_model_once, *_LEFTOVERS],
    damage_the_audit_log: [judges.nothing_crashed],
}


def every_judge_notices(scene, results):
    noticed = []
    for spoil, its_judges in SABOTAGE.items():
        spoil(scene)
        for judge in its_judges:
            breach = next(judge(scene, results), None)
            print(f"after {spoil.__name__}, {judge.__name__} says: {breach or 'NOTHING'}", flush=True)
            noticed.append(breach)
    return all(noticed)
