#!/usr/bin/env bash
# Records runs whose truth is known, for bench/gate.py: a folder for each workload under OUT, with CASE-N.jfr files and
# a cases.json that names each culprit. Cases take turns, so that they meet the same load. The last two workloads need
# Debian's libjsoup-java, libguava-java, libgoogle-gson-java, libcommons-{csv,math3,compress}-java, libhsqldb-java and
# libtomcat10-embed-java, with libjakarta-annotation-api-java.
set -euo pipefail
out=$(realpath "${1:?usage: bench/gate-runs.sh OUT [WORKLOAD...]}")
shift
[ $# -gt 0 ] || set -- catalog billing mailer scraper ledger
cd "$(dirname "$0")/.."
bin=${JFRKIT_TOOLS:-$HOME/.cache/jfrkit}/jdk-25/bin
classes=$(mktemp -d)
trap 'rm -r "$classes"' EXIT
path=$classes$(printf ':/usr/share/java/%s.jar' jsoup guava gson commons-{csv,math3,compress} hsqldb tomcat10-embed-core jakarta-annotation-api)

with_preset() {
  "$bin/java" -Xmx256m -Xlog:jfr+startup=off -cp "$path" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
    -XX:StartFlightRecording:settings=presets/ci.jfc,filename="$1" "${@:2}"
}
catalog() { "$bin/java" -Xmx256m -cp "$path" Catalog "$1" 2 "$2"; }
billing() { with_preset "$2" Billing "$1"; }
mailer() { "$bin/java" -Xmx256m -cp "$path" Mailer "$1" "$2"; }
scraper() { with_preset "$2" --sun-misc-unsafe-memory-access=allow scraper.Scraper "$1"; }
ledger() { with_preset "$2" ledger.Ledger "$1" "$classes/tomcat" 2> >(grep -v -e INFO -e WARNING -e org.apache.c >&2); }

cases() { # lines of: case, kind, culprit, whether one run a side should do, untouched methods
  local separator='{' name kind culprit one innocent
  while read -r name kind culprit one innocent; do
    printf '%s"%s": {"kind": "%s", "culprit": "%s", "one_run_is_enough": %s, "innocent": ["%s"]}\n' \
      "$separator" "$name" "$kind" "$culprit" "$one" "${innocent// /\", \"}"
    separator=,
  done
  echo '}'
}
declare -A truth
truth[catalog]="\
regex  allocation Catalog.validate true  Catalog.search Catalog.group Catalog.invoice
sort   cpu        Catalog.rank     false Catalog.search Catalog.group Catalog.invoice
format cpu        Catalog.label    false Catalog.search Catalog.group Catalog.invoice
boxing allocation Catalog.total    true  Catalog.search Catalog.group Catalog.invoice
table  lock       Catalog.count    false Catalog.search Catalog.group Catalog.invoice
queue  lock       Catalog.reserve  true  Catalog.search Catalog.group Catalog.invoice"
truth[billing]="\
dates  allocation Billing.stamp        true  Billing.price Billing.row
lookup cpu        Billing.isKnown      true  Billing.price Billing.row Billing.stamp
escape cpu        Billing.escape       false Billing.price Billing.stamp
throws event      Billing.quantity     true  Billing.price Billing.row Billing.stamp
even   allocation total                true  Billing.price Billing.row Billing.stamp"
truth[mailer]="\
linked cpu        Mailer.recipients false Mailer.index Mailer.link Mailer.greeting
concat allocation Mailer.body       true  Mailer.index Mailer.link Mailer.greeting
key    cpu        Mailer.sign       true  Mailer.index Mailer.link Mailer.greeting
parse  allocation Mailer.footer     false Mailer.index Mailer.link Mailer.greeting
shared lock       Mailer.date       false Mailer.index Mailer.link Mailer.greeting"
truth[scraper]="\
selector      cpu        scraper.Scraper.rows     true  scraper.Scraper.parse scraper.Scraper.export scraper.Scraper.toJson
small-cache   cpu        scraper.Scraper.describe false scraper.Scraper.parse scraper.Scraper.export scraper.Scraper.toJson
gson-per-call allocation scraper.Scraper.toJson   true  scraper.Scraper.parse scraper.Scraper.export scraper.Scraper.rows"
truth[ledger]="\
table-scan cpu        ledger.Ledger.amounts   false ledger.Ledger.median ledger.Ledger.ask ledger.Ledger.statement
format     allocation ledger.Ledger.statement true  ledger.Ledger.median ledger.Ledger.ask ledger.Ledger.amounts
bzip2      allocation ledger.Ledger.archive   true  ledger.Ledger.median ledger.Ledger.ask ledger.Ledger.amounts"

for workload; do
  "$bin/javac" -proc:none -cp "$path" -d "$classes" "fixtures/programs/${workload^}.java"
  mkdir -p "$out/$workload"
  cases <<<"${truth[$workload]}" >"$out/$workload/cases.json"
  for round in 1 2 3 4; do
    for case in base $(cut -d' ' -f1 <<<"${truth[$workload]}"); do "$workload" "$case" "$out/$workload/$case-$round.jfr"; done
    "$workload" base "$out/$workload/base-$((round + 4)).jfr"
  done
done
