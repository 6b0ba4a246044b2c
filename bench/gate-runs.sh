#!/usr/bin/env bash
# Records runs whose truth is known, for measuring `jfrkit diff`: a folder for each workload under OUT, with
# CASE-N.jfr files and a cases.json that names each culprit. Cases take turns, so that they meet the same load.
set -euo pipefail
out=$(realpath "${1:?usage: bench/gate-runs.sh OUT}")
cd "$(dirname "$0")/.."
bin=${JFRKIT_TOOLS:-$HOME/.cache/jfrkit}/jdk-25/bin
classes=$(mktemp -d)
trap 'rm -r "$classes"' EXIT
"$bin/javac" -d "$classes" fixtures/programs/{Catalog,Billing,Mailer}.java
mkdir -p "$out"/{catalog,billing,mailer}

catalog() { "$bin/java" -Xmx256m -cp "$classes" Catalog "$1" 2 "$out/catalog/$1-$2.jfr"; }
billing() {
  "$bin/java" -Xmx256m -Xlog:jfr+startup=off -cp "$classes" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
    -XX:StartFlightRecording:settings=presets/ci.jfc,filename="$out/billing/$1-$2.jfr" Billing "$1"
}
mailer() { "$bin/java" -Xmx256m -cp "$classes" Mailer "$1" "$out/mailer/$1-$2.jfr"; }
for round in 1 2 3 4; do
  for case in base regex sort format boxing table queue; do catalog $case $round; done
  catalog base $((round + 4))
  for case in base dates lookup escape throws even; do billing $case $round; done
  billing base $((round + 4))
  for case in base linked concat key parse shared; do mailer $case $round; done
  mailer base $((round + 4))
done

cases() { # lines of: case, kind, culprit, whether one run a side should do, untouched methods
  local separator='{' name kind culprit one innocent
  while read -r name kind culprit one innocent; do
    printf '%s"%s": {"kind": "%s", "culprit": "%s", "one_run_is_enough": %s, "innocent": ["%s"]}\n' \
      "$separator" "$name" "$kind" "$culprit" "$one" "${innocent// /\", \"}"
    separator=,
  done
  echo '}'
}
cases > "$out/catalog/cases.json" <<END
regex  allocation Catalog.validate true  Catalog.search Catalog.group Catalog.invoice
sort   cpu        Catalog.rank     false Catalog.search Catalog.group Catalog.invoice
format cpu        Catalog.label    false Catalog.search Catalog.group Catalog.invoice
boxing allocation Catalog.total    true  Catalog.search Catalog.group Catalog.invoice
table  lock       Catalog.count    false Catalog.search Catalog.group Catalog.invoice
queue  lock       Catalog.reserve  true  Catalog.search Catalog.group Catalog.invoice
END
cases > "$out/billing/cases.json" <<END
dates  allocation Billing.stamp        true  Billing.price Billing.row
lookup cpu        Billing.isKnown      true  Billing.price Billing.row Billing.stamp
escape cpu        Billing.escape       false Billing.price Billing.stamp
throws event      Billing.quantity     true  Billing.price Billing.row Billing.stamp
even   allocation total                true  Billing.price Billing.row Billing.stamp
END
cases > "$out/mailer/cases.json" <<END
linked cpu        Mailer.recipients false Mailer.index Mailer.link Mailer.greeting
concat allocation Mailer.body       true  Mailer.index Mailer.link Mailer.greeting
key    cpu        Mailer.sign       true  Mailer.index Mailer.link Mailer.greeting
parse  allocation Mailer.footer     false Mailer.index Mailer.link Mailer.greeting
shared lock       Mailer.date       false Mailer.index Mailer.link Mailer.greeting
END
