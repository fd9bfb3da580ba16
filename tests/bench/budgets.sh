#!/usr/bin/env bash
# Measures what has no peer: start-up, scaling, memory, reloading and the HTTP server.
# Usage: budgets.sh UNSPOOL. It needs hyperfine, GNU time, wrk and 3 GB in /dev/shm.
set -euo pipefail
unspool=$(realpath "$1")
PYTHONPATH=$(realpath "$(dirname "$0")")
export PYTHONPATH PYTHONDONTWRITEBYTECODE=1
cd "$(mktemp -d -p /dev/shm)"
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$PWD"' EXIT
export UNSPOOL_CACHE_DIR=$PWD/cache
step='split-record key=events'

generate() { python3 -c "import data, pathlib; data.write(data.records('events', 1, None), '$1', $2, pathlib.Path('$3'))"; }
median() {
  hyperfine -N --export-csv times.csv "${@:2}" >/dev/null 2>&1
  awk -F, -v name="$1" 'NR == 2 { printf "%s: %.1f ms\n", name, $(NF - 4) * 1000 }' times.csv
}
peak() { /usr/bin/time -f "$1: %e s, %M KiB at most" "$unspool" run -q "${@:2}"; }

echo '{"events":[1]}' >one
median "one record, warm" -w 5 "$unspool run -e '$step' one"
for cold in "$step" 'unroll field=events' 'split-value field=events'; do
  median "one record, cold, $cold" -r 5 -p 'rm -rf cache' "$unspool run -e '$cold' one"
done

generate lines 200000000 small
for threads in 1 2; do median "200 MB on $threads threads" -w 1 "$unspool run -e '$step' --threads $threads -o /dev/null small"; done
peak "200 MB" -e "$step" -o /dev/null small
(sleep 2; cat >/dev/null) < <(peak "200 MB behind a stalled reader" -e "$step" small)
generate lines 2000000000 large
median "2 GB on 2 threads" -r 3 "$unspool run -e '$step' --threads 2 -o /dev/null large"
peak "2 GB" -e "$step" -o /dev/null large
for table in csv parquet; do peak "2 GB to $table" -e "$step" --to "$table" -o /dev/null large; done
generate document 2000000000 large
peak "a 2 GB document" -e "$step" --items rows -o /dev/null large
rm large
python3 -c "print({'pad': 'x' * 100_000, 'events': [0] * 20_000})" | tr "'" '"' >fan
peak "100 KB unrolled 20,000 times" -e "$step" -o /dev/null fan
one_record() { python3 -c "print('{\"events\":[' + ('\"' + 'x' * 997 + '\",') * $1 + '0]}')" >large; }
one_record 200_000
peak "one record of 200 MB" -e "$step" -o /dev/null large
one_record 1_000_000
peak "refusing a record of 1 GB" -e "$step" -o /dev/null large || true
rm large

python3 - "$unspool" "$step" "$PYTHONPATH/../../host/engine/builtins" <<'PYTHON'
import os, shutil, subprocess, sys, time
run = subprocess.Popen([sys.argv[1], "run", "-e", sys.argv[2]], stdin=-1, stdout=-1, bufsize=0)
waits = []
for _ in range(50):
    time.sleep(0.05)
    start = time.perf_counter()
    run.stdin.write(b'{"events":[1]}\n')
    run.stdout.readline()
    waits.append(time.perf_counter() - start)
print(f"a record through a slow pipe: {max(waits) * 1000:.1f} ms at worst")

shutil.copy(f"{sys.argv[3]}/pivoter.wasm", "live.wasm")
run = subprocess.Popen([sys.argv[1], "run", "--watch", "-e", "live.wasm field=v"], stdin=-1, stdout=-1, stderr=-3, bufsize=0)
def answer():
    run.stdin.write(b'{"v":[1],"w":2}\n')
    return run.stdout.readline()
before = answer()
shutil.rmtree("cache")
shutil.copy(f"{sys.argv[3]}/unroll.wasm", "next.wasm")
start = time.perf_counter()
os.rename("next.wasm", "live.wasm")
while answer() == before:
    time.sleep(0.005)
print(f"a changed plugin, compiled anew, takes effect in {(time.perf_counter() - start) * 1000:.0f} ms")
PYTHON

awk 'length > 990 && length < 1060 { print; exit }' small >body
echo "wrk.method = 'POST'; wrk.body = io.open('body'):read('*a')" >post.lua
"$unspool" serve -e "$step" --listen 127.0.0.1:48080 --log-level warn &
sleep 1
wrk -t 1 -c 32 -d 10s --latency -s post.lua http://127.0.0.1:48080/v1/process | grep -E '99%|Requests/sec|Non-2xx'
