#!/usr/bin/env bash
# Records incidents whose truth is known, for bench/triage.py: OUT/NAME.jfr.gz for each case, and OUT/cases.json.
# A case takes about 40 s and wants a quiet machine. Recording some cases again keeps the truth of the others. Needs JDK
# 11, 17, 21 and 25, and Debian's libtomcat10-embed-java, libjakarta-annotation-api-java, libh2-java, libhikaricp-java,
# libgoogle-gson-java, libguava-java and libcommons-compress-java.
set -euo pipefail
out=$(realpath -m "${1:?usage: bench/incident-runs.sh OUT [CASE...]}")
shift
sources=$(realpath "$(dirname "$0")/../fixtures/programs/incidents")
tools=${JFRKIT_TOOLS:-$HOME/.cache/jfrkit}
jars=/usr/share/java
libraries=$(printf ":$jars/%s.jar" tomcat10-embed-core jakarta-annotation-api h2 HikariCP slf4j-{api,nop} \
  gson guava commons-compress)

# A case has three lines. The first has its name, which ends in the JDK, the collector and the settings; the fault in
# Faults.java; its planned start and end in seconds; the heap; and options. The second has its kinds and its culprits.
# The third has its cause. A dash is for none.
table="\
deadlock-monitors-jdk17-g1-default returns 13 - 256m timed
deadlock Depot.handOver,Depot.receive
Returns start to flow against dispatches, and two hand-overs take the monitors of two depots in opposite orders.
deadlock-locks-jdk25-parallel-default withdrawals 9 - 256m -
deadlock Fleet.assign,Fleet.withdraw
Assigning and withdrawing a van take two ReentrantLocks in opposite orders.
thread-leak-jdk11-g1-default webhooks - - 256m -
thread-leak Watchers.addWebhook
Each webhook gets a scheduled executor of its own that is never shut down, about 22 a second.
class-leak-jdk21-g1-default imports - - 256m timed
class-leak Formats.loadPlugin,Formats.convert
Each import loads its plug-in in a new class loader that is kept for ever, three times a second.
cpu-regex-jdk11-parallel-profile long-lines 5 13 256m timed
cpu Addresses.isWellFormed,Addresses.check
Long address lines without a postcode make a regular expression backtrack.
allocation-jdk17-g1-profile big-manifests 12 19 256m -
allocation Manifests.export
Manifests of 2,500 lines are built by adding to a string, which copies about 150 MB for each.
gc-explicit-jdk21-serial-default archives 7 16 256m -
gc Proofs.releaseBuffers,Proofs.repack
Archiving a photo calls System.gc(), about four times a second.
gc-small-heap-jdk17-parallel-default none - - 84m timed
gc -
The heap is too small for a constant live set, mostly the gazetteer of parcels.Addresses. Nothing leaks.
memory-leak-keys-jdk17-g1-profile retry-keys - - 256m -
memory-leak Scans.remember,Scans.ingest
Every batch of scans with a retry key is kept in a map that nothing empties.
memory-leak-views-jdk25-shenandoah-profile maps - - 256m timed
memory-leak Watchers\$MapView.<init>,Watchers.openMap
Every live map registers a view of 77 kB that is never removed, about 3.5 MB a second.
lock-reentrant-jdk21-zgc-default revisions 14 21 512m timed
lock,cpu Tariffs.revise,Tariffs.cheapenThrough,Tariffs.price
Tariff revisions work out all cheapest routes while they hold the ReentrantLock that every quote needs.
lock-monitor-jdk11-serial-default exports 4 12 256m -
lock Customs.declare
A rush of declarations queues for one monitor that is held across a call to the broker, who takes 35 ms as always.
starvation-connections-jdk17-shenandoah-default claims 10 17 256m timed
starvation Claims.settle,Claims.awaitApproval
Claims keep all six database connections while they wait for approval, so tracking and scans wait for the pool.
starvation-executor-jdk25-g1-profile print-jobs 6 12 256m -
starvation Labels.spool,Labels.printRemotely,Labels.render
Print jobs of a second each take all three threads of the label pool, so ordinary labels wait in its queue.
io-socket-jdk11-g1-profile slow-carrier 15 21 256m -
io Partners.arrival,Partners.call
The carrier's server takes 650 ms to answer instead of 3 ms.
io-file-jdk21-parallel-default slow-volume 8 17 256m timed
io Journal.append
The volume under the signature journal takes only 80 kB a second, a third of what is written to it.
exceptions-jdk17-serial-default old-scanners 11 20 256m -
exceptions Scans.readTime
Old scanners send times in the last of five layouts, each tried by catching an exception: about 12,000 a second.
pinning-jdk21-g1-profile texts 5 11 256m virtual
pinning Texts.send
Virtual threads wait 90 ms for the text gateway inside a monitor, which pins their carriers and holds up all requests.
machine-jdk25-serial-default busy-host 9 17 256m timed
machine -
Other processes, eight for each core, take the CPU.
healthy-steady-jdk11-g1-profile none - - 256m timed
- -
No fault.
healthy-steady-jdk25-zgc-default none - - 512m -
- -
No fault.
healthy-startup-jdk21-g1-default none - - 256m cold,timed
- -
No fault. The recording includes start-up.
healthy-batch-jdk17-parallel-profile none - - 512m batch
- -
No fault. A batch job keeps all cores busy and allocates freely."
declare -A collectors=([g1]=G1 [parallel]=Parallel [serial]=Serial [zgc]=Z [shenandoah]=Shenandoah)

mapfile -t names < <(awk 'NR % 3 == 1 { print $1 }' <<<"$table")
[ $# -gt 0 ] || set -- "${names[@]}"
for name; do
  [[ " ${names[*]} " == *" $name "* ]] || { echo "no such case: $name" >&2 && exit 2; }
done

work=$(mktemp -d)
drill=
clean_up() {
  # The drill ends the processes that it started.
  if [ -n "$drill" ] && kill "$drill" 2>/dev/null; then wait "$drill" || true; fi
  rm -r "$work"
}
trap clean_up EXIT
mkdir -p "$out/truth"
cd "$work"
mapfile -t service < <(grep -l '^package parcels;' "$sources"/*.java)
mapfile -t driver < <(grep -l '^package drill;' "$sources"/*.java)
"$tools/jdk-11/bin/javac" -proc:none -cp "${libraries#:}" -d classes "${service[@]}"
"$tools/jdk-21/bin/javac" -d drill "${driver[@]}"
cp "$jars/gson.jar" plugin.jar
mkfifo signatures.log

list() { # a prefix, and words between commas
  if [ "$2" = - ]; then echo '[]'; else echo "[\"$1${2//,/\", \"$1}\"]"; fi
}

record() {
  local name fault from to heap options kinds culprits cause jdk collector settings flags episodes=null truth=
  { read -r name fault from to heap options && read -r kinds culprits && read -r cause; } < <(grep -A2 "^$1 " <<<"$table")
  IFS=- read -r jdk collector settings <<<"${name##*-jdk}"
  flags=("-Xms$heap" "-Xmx$heap" "-XX:+Use${collectors[$collector]}GC" "-Djava.io.tmpdir=$work" -Dhttp.maxConnections=16)
  if [[ $options == *cold* ]]; then
    flags+=(-Xlog:jfr+startup=off "-XX:StartFlightRecording:settings=$settings,jdk.SystemProcess#enabled=false")
  fi
  echo "$name" >&2
  "$tools/jdk-21/bin/java" -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dhttp.maxConnections=100 \
    -Dsun.net.httpserver.nodelay=true -cp drill drill.Drill \
    "$tools/jdk-$jdk/bin/java" "${flags[@]}" -cp "classes$libraries" parcels.Server \
    <<<"$fault $from $to $settings $options" >window &
  drill=$!
  wait "$drill"
  drill=
  read -r from to <window
  gzip -n <service.jfr >"$out/$name.jfr.gz"
  rm service.jfr
  [ "$from" = null ] || episodes="[[$from, $to]]"
  [ "$kinds" = - ] || printf -v truth '{"kinds": %s, "culprits": %s, "episodes": %s, "cause": "%s"}' \
    "$(list '' "$kinds")" "$(list parcels. "$culprits")" "$episodes" "$cause"
  echo " \"$name\": {\"faults\": [$truth]}" >"$out/truth/$name"
  { echo '{' && cat "$out"/truth/* | sed '$!s/$/,/' && echo '}'; } >"$out/cases.json"
}

for name; do record "$name"; done
