#!/usr/bin/env bash
# Records Jetty, ActiveMQ, Lucene and ZooKeeper under load, healthy and with planted faults.
#
# Usage: field-runs.sh OUT [NAME...]
#
# Writes OUT/NAME.jfr.gz, the run's own figures in OUT/logs/NAME.log, and the truths in OUT/cases.json. The truths are
# model-labelled, from how each run is set up. A run takes about 45 s, is sized for two idle cores, and uses the
# loopback ports 18590 to 18592. WARMUP and DURATION change its length, in seconds.
#
# Needs jdk-11, jdk-17, jdk-21 and jdk-25 under ${JFRKIT_TOOLS:-$HOME/.cache/jfrkit}, and these Debian 12 packages:
#   curl jq libactivemq-java libcommons-dbcp2-java libh2-java libhttpclient-java libjackson2-databind-java
#   libjetty9-java liblucene8-java libslf4j-java libzookeeper-java
set -euo pipefail

mkdir -p "${1:?usage: field-runs.sh OUT [NAME...]}/logs"
out=$(realpath "$1")
shift
wanted=" $* "
sources=$(realpath "$(dirname "$0")/../fixtures/programs/field")
tools=$(realpath "${JFRKIT_TOOLS:-$HOME/.cache/jfrkit}")
warmup=${WARMUP:-10}
duration=${DURATION:-30}
work=$(mktemp -d)
trap 'kill -9 $(jobs -p) 2>/dev/null || true; rm -rf "$work"' EXIT

jars() { printf '/usr/share/java/%s.jar:' "$@"; }
declare -A libraries=(
  [shop]=$(jars jetty9-{server,servlet,security,http,io,util,util-ajax} servlet-api commons-{dbcp2,pool2,logging} \
    commons-codec h2 http{client,core} jackson-{core,databind,annotations})
  [dispatch]=$(jars activemq-{broker,client,kahadb-store,protobuf,openwire-legacy} geronimo-jms_1.1_spec hawtbuf \
    geronimo-j2ee-management-1.1-spec slf4j-{api,nop} jackson-{core,databind,annotations})
  [indexer]=$(printf '%s:' /usr/share/maven-repo/org/apache/lucene/lucene-core/8.x/*.jar)
  [registry]=$(jars zookeeper zookeeper-jute metrics-core snappy-java slf4j-{api,nop} netty-{common,handler,transport})
)
declare -A software=(
  [shop]="Jetty, DBCP, H2, Apache HttpClient, Jackson" [dispatch]="ActiveMQ, Jackson" [indexer]=Lucene
  [registry]=ZooKeeper
)
everything=$(printf %s "${libraries[@]}")$work/classes
light=(env -i "$tools/jdk-21/bin/java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx256m -cp "$everything")

await_ready() { # PID LOG
  until grep -qs READY "$2"; do
    kill -0 "$1" 2>/dev/null || { cat "$2" >&2; exit 1; }
    sleep 0.1
  done
}
peer() { curl -fsS --noproxy '*' "http://127.0.0.1:18591/$1"; }
shop() { curl -fsS --noproxy '*' -o /dev/null "http://127.0.0.1:18590/$1?id=0"; }
pause() { sleep "$(jq -n "$duration * $1 / 30")"; } # In seconds of a 30 s recording.
episode() {
  local from=$EPOCHREALTIME
  "$@"
  echo "[${from/,/.}, ${EPOCHREALTIME/,/.}]" >>episodes
}

# What happens to a program from outside, just before the recording or during it.
audit() { shop audit 2>/dev/null & sleep 1; }
reloads() { pause 5; episode shop reload; pause 11; episode shop reload; }
slow_peer() { peer extra/700 >/dev/null; pause 8; peer extra/0 >/dev/null; }
outage() { pause 13; episode slow_peer; }
neighbours() { for _ in {1..8}; do timeout $((duration + 10)) sha256sum /dev/zero & extras+=($!); done; }
huge_file() {
  for _ in {1..70}; do cat inbox/articles.tsv; done >export.tsv
}
deliver_file() { pause 20; mv export.tsv inbox/; }

# fault KINDS CULPRITS CAUSE [FLAG...]: one truth. `note`: a note is enough. `timed`: it has the run's episodes.
fault() {
  jq -nc --arg kinds "$1" --arg culprits "$2" --arg cause "$3" --args '
    def words: [scan("\\S+")];
    {kinds: ($kinds | words), culprits: ($culprits | words), episodes: null, cause: ($cause | words | join(" "))}
    + (if $ARGS.positional | index("timed") then {episodes: []} else {} end)
    + (if $ARGS.positional | index("note") then {note_is_enough: true} else {} end)' "${@:4}"
}

# run NAME JDK SETTINGS JVM_OPTIONS LOAD [TRUTH...], with the variables `faults`, `before` and `during` if need be.
run() {
  local name=$1 jdk=$tools/jdk-$2/bin program=${1%%-*} extras=() app start
  [[ $wanted == "  " || $wanted == *" $name "* ]] || return 0
  echo "$name" >&2
  mkdir "$work/run"
  cd "$work/run"
  echo "${faults:-}" >faults
  : >episodes
  : >load.log
  # shellcheck disable=SC2086
  env -i "$jdk/java" $4 -Dhttp.maxConnections=20 -cp "${libraries[$program]}$work/classes" \
    "com.acme.$program.${program^}" >app.log 2>&1 &
  app=$!
  await_ready $app app.log
  if [[ $5 ]]; then
    # shellcheck disable=SC2086
    "${light[@]}" -Dhttp.maxConnections=48 com.acme.field.Load "$program" $5 >>load.log 2>&1 &
    extras+=($!)
  fi
  sleep "$warmup"
  ${before:-}
  "$jdk/jcmd" $app JFR.start settings="$3" duration="${duration}s" filename="$PWD/run.jfr" >/dev/null
  peer calls >/dev/null
  sleep "$duration" &
  local timer=$!
  ${during:-}
  wait $timer
  echo "$(peer calls) calls to the peer" >>load.log
  while kill -0 $app 2>/dev/null && ! "$jdk/jcmd" $app JFR.check 2>/dev/null | grep -q 'No available'; do
    sleep 0.2
  done
  { kill -9 $app || true; kill "${extras[@]}" || true; wait $app "${extras[@]}" || true; } 2>/dev/null
  [[ -s run.jfr ]] || mv hs_*.jfr run.jfr # What a dying JVM leaves.
  gzip -nc run.jfr >"$out/$name.jfr.gz"
  cat app.log load.log >"$out/logs/$name.log"

  start=$(od -An -j32 -N8 --endian=big -tu8 run.jfr) # The first chunk's start, in nanoseconds since 1970.
  [[ -s $out/cases.json ]] || echo '{}' >"$out/cases.json"
  printf '%s\n' "${@:6}" | jq -s --slurpfile cases "$out/cases.json" --slurpfile times episodes --arg name "$name" \
    --arg software "${software[$program]}" --argjson start "$start" --argjson load "$(cut -d' ' -f1 /proc/loadavg)" '
    ($times | map(map((. - $start / 1e9) * 10 | round / 10))) as $episodes
    | $cases[0] + {($name): {software: $software, load_average: $load,
        faults: map(if .episodes then .episodes = $episodes else . end)}}' >cases.json
  mv cases.json "$out/cases.json"
  cd "$work"
  rm -rf run
}

"$tools/jdk-17/bin/javac" --release 11 -nowarn -proc:none -cp "$everything" -d "$work/classes" "$sources"/*.java
"${light[@]}" -Dh2.bindAddress=127.0.0.1 -Dsun.net.httpserver.nodelay=true com.acme.field.Peer >"$work/peer.log" 2>&1 &
await_ready $! "$work/peer.log"
peer_pid=$!

g1=-XX:+UseG1GC parallel=-XX:+UseParallelGC serial=-XX:+UseSerialGC zgc=-XX:+UseZGC

s='com.acme.shop.Shop$'
mix="products products products quote products products reserve products products products"
warmup=$((warmup * 2)) run shop-healthy 17 default "$g1 -Xmx512m" "250 $mix"
run shop-fan-out-healthy 25 profile "$zgc -Xmx768m" "220 $mix compare"
faults=default-client run shop-two-connections 25 default "$g1 -Xmx512m" "200 products quote" \
  "$(fault starvation "${s}Carrier.quote ${s}Http.get org.apache.http.pool.AbstractConnPool.getPoolEntryBlocking
    org.apache.http.impl.conn.PoolingHttpClientConnectionManager.leaseConnection" \
    "HttpClient's default of two connections to a route serves fewer 25 ms calls than arrive.")"
before=audit run shop-deadlock 21 default "$g1 -Xmx512m" "30 $mix" \
  "$(fault deadlock "${s}Ledger.audit ${s}Ledger.book ${s}Stock.reserve ${s}Stock.count" \
    "An audit and a reservation took two monitors in opposite orders just before the recording.
    Later reservations pile up behind them, while the other routes work.")"
during=reloads run shop-reload 17 default "$parallel -Xmx512m" "200 $mix" \
  "$(fault lock "${s}Catalog.reload ${s}Catalog.page" \
    "Twice, a reload holds the catalog's write lock over 20 remote calls, and all readers wait." timed)"
faults=new-executor during=outage run shop-outage-and-executors 21 profile "$g1 -Xmx512m" "200 $mix" \
  "$(fault io "${s}Carrier.quote ${s}Http.get" "For eight seconds the carrier answers in 725 ms, not 25." timed)" \
  "$(fault thread-leak "${s}Receipts.send" "Each reservation makes an executor and never shuts it down.")"
faults=common-pool run shop-common-pool 21 default \
  "$serial -Xmx512m -Djava.util.concurrent.ForkJoinPool.common.parallelism=3" "120 products products compare" \
  "$(fault "blocking starvation" "${s}Offers.fetch ${s}Offers.compare ${s}Http.get" \
    "Blocking HTTP calls run on the common pool's three threads, and requests queue for them.")"
faults=new-mapper warmup=$((warmup * 2)) run shop-new-mapper 17 default "$g1 -Xmx512m" "350 products" \
  "$(fault "cpu allocation" "${s}Json.render com.fasterxml.jackson.databind.ObjectMapper.writeValueAsBytes" \
    "Each response gets a new ObjectMapper, which inspects the classes and builds their serializers again." note)"

d='com.acme.dispatch.Dispatch$'
run dispatch-healthy 21 default "$g1 -Xmx512m" "250 transient"
run dispatch-persistent-healthy 17 profile "$parallel -Xmx512m" "120 persistent"
faults=one-mailer run dispatch-one-consumer 17 default "$g1 -Xmx512m" "300 transient" \
  "$(fault starvation "${d}Mailer.deliver ${d}Mailer.call ${d}Orders.accept
    org.apache.activemq.ActiveMQMessageProducer.send" \
    "One consumer mails invoices at 12 ms each, so both queues are full and flow control stops their producers.")"
faults=source-key run dispatch-stylesheets 17 default "$g1 -Xmx512m" "80 transient" \
  "$(fault class-leak "" \
    "A cache of compiled stylesheets has a key without equals, so each message adds a class and its loader.")"
faults=try-formats run dispatch-date-formats 25 default "$g1 -Xmx512m" "200 transient" \
  "$(fault "exceptions cpu" "${d}Dates.parse java.time.LocalDate.parse java.time.format.DateTimeFormatter.parse" \
    "Each date is tried against five wrong formats first, which throws 60,000 exceptions a second." note)"
faults="rate-limit keep-buffers" run dispatch-backoff-and-buffers 21 default "$parallel -Xmx1g" "40 transient" \
  "$(fault waiting "${d}Mailer.awaitPermit ${d}Mailer.deliver" \
    "The mail service refuses three calls in ten, and the listener sleeps for 500 ms before each retry." note)" \
  "$(fault native-memory "" "Each invoice is staged in a direct buffer of 384 kB that stays in a map.")"

i=com.acme.indexer.Indexer
run indexer-healthy 21 default "$parallel -Xms1g -Xmx1g" ""
run indexer-g1-healthy 11 profile "$g1 -Xmx1g" ""
faults=commit-each run indexer-commit-each 17 profile "$g1 -Xmx1g" "" \
  "$(fault "io cpu" "$i.store org.apache.lucene.index.IndexWriter.commit org.apache.lucene.util.IOUtils.fsync
    org.apache.lucene.store.FSDirectory.sync org.apache.lucene.index.IndexWriter.merge" \
    "The job commits after each document, so it writes, syncs and merges a segment for each." note)"
run indexer-small-heap 11 default "$parallel -Xms190m -Xmx190m" "" \
  "$(fault gc "" "A table of authors fills the old generation, so full collections take much of the time.")"
before=huge_file during=deliver_file run indexer-huge-file 21 default \
  "$g1 -Xmx400m -XX:+CrashOnOutOfMemoryError -XX:-CreateCoredumpOnCrash" "" \
  "$(fault crash "$i.readRows $i.importFile java.nio.file.Files.readAllLines" \
    "A file of 370 MB arrives, the job reads all its lines at once, and the JVM dies for lack of heap.")"

mix="get list get get set get list get get get"
run registry-healthy 17 default "$g1 -Xmx768m" "1500 $mix"
run registry-zgc-healthy 21 default "$zgc -XX:+ZGenerational -Xmx1g" "1000 $mix"
faults=exact-usage run registry-explicit-gc 21 default "$serial -Xmx768m" "800 $mix" \
  "$(fault "gc configuration" "com.acme.registry.Registry.logUsage java.lang.System.gc" \
    "A task that logs the heap's use calls System.gc() every three seconds, which stops the server each time.")"
run registry-reports 25 profile "$g1 -Xmx640m" "900 get list report get" \
  "$(fault memory-leak "org.apache.jute.BinaryInputArchive.readBuffer
    org.apache.zookeeper.proto.CreateRequest.deserialize org.apache.zookeeper.server.DataTree.createNode" \
    "Clients write reports of 24 kB as persistent nodes, and nobody deletes them.")"
before=neighbours run registry-neighbours 11 default "$g1 -Xmx768m" "1500 $mix" \
  "$(fault machine "" "Eight other processes use all the CPU that they can get." note)"

{ kill $peer_pid; wait $peer_pid || true; } 2>/dev/null
