#!/bin/sh
# usage: sh textkit.sh COMMAND TEXT
printf '%s\n' "$2" | sh "$(dirname "$0")/lib/$1.sh"
