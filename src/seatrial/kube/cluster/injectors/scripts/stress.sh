# Usage: stress.sh cpu WORKERS | memory BYTES, then SECONDS and a command that sleeps.
# It runs in the target's own container, so it uses only what every shell has built in.
mode=$1 amount=$2 seconds=$3
shift 3

now() { read -r up rest </proc/uptime; up=${up%.*}${up#*.}; }
in_time() { now; [ "$up" -lt "$end" ]; }
# Finds a line of the container's cgroup, under v2 or v1.
reading() {
  for file in "/sys/fs/cgroup/$mode.stat" "/sys/fs/cgroup/$mode/$mode.stat"; do
    [ -r "$file" ] && while read -r name value; do
      case $name in nr_throttled | anon | rss) return ;; esac
    done <"$file"
  done
  echo "its cgroup's $mode.stat cannot be read" >&2
  exit 1
}

reading
before=$value
now
end=$((up + seconds * 100))
exec 3<&0
"$@" "$seconds" &
timer=$!
helpers=
if [ "$mode" = cpu ]; then
  while [ "$amount" -gt 0 ]; do
    (while in_time; do :; done) &
    helpers="$helpers $!"
    amount=$((amount - 1))
  done
fi
(read -r line <&3; kill $timer $helpers) >/dev/null 2>&1 &
helpers="$helpers $!"

if [ "$mode" = cpu ]; then
  while in_time && kill -0 $timer && [ "$value" -lt $((before + 3)) ]; do
    "$@" 1
    reading
  done
  echo "felt $((value - before))"
else
  block=xxxxxxxx count=0
  while [ ${#block} -lt 262144 ]; do block=$block$block; done
  while [ "$value" -lt "$amount" ] && [ $((count * 262144)) -lt "$amount" ] && in_time && kill -0 $timer; do
    count=$((count + 1))
    eval "held$count=\$block"
    reading
  done
  echo "felt $value"
fi
wait $timer
kill $helpers 2>/dev/null
wait
echo ended
