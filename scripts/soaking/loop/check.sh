# The project's check: no file has a bug, and no two have the same route.
! grep -r '^BUG' src || exit 1
twice=$(grep -rh '^route' src | sort | uniq -d)
[ -z "$twice" ] || { echo "defined twice: $twice"; exit 1; }
