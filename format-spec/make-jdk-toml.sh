#!/bin/sh
# Makes jdk.toml from one recording of each JDK, newest first:
#   format-spec/make-jdk-toml.sh jdk25.jfr jdk21.jfr jdk17.jfr jdk11.jfr jdk8.jfr > format-spec/jdk.toml
# Names, types, units and categories are kept. Labels and descriptions are the JDK's own text, and are not.
set -eu
jfrkit=${JFRKIT:-jfrkit}
events=$("$jfrkit" metadata --sizes "$1" | awk '$NF ~ /^jdk\./ { printf "%s,", $NF }')
echo "# JDK 25's event types and the biased-lock events of JDK 8 to 17. Made by make-jdk-toml.sh."
echo
cat "$@" | "$jfrkit" metadata --toml --events "${events}jdk.BiasedLock*" - |
  sed -E '/^(label|description|enabled|stack_trace|threshold) = /d; s/, (label|description) = "([^"\\]|\\.)*"//g'
