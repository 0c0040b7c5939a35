#!/bin/sh
# What a BMC calls with `get power`, `set power 1` and the like. It asks often and waits for each answer, so only a change
# of power starts Python. bmcs.py copies this into a node's folder, beside `supply`, which runs chassis.py.
folder=${0%/*}

is_on() {
    read -r fault < "$folder/fault"
    case $fault in dead | stuck) [ -e "$folder/claims-on" ]; return ;; esac
    read -r pid birth < "$folder/power.pid"
    [ -n "$birth" ] && read -r stat < "/proc/$pid/stat" || return
    set -- ${stat##*) }
    [ "$1" != Z ] && [ "${20}" = "${birth%@*}" ]
} 2>&-

case "$1 $2" in
"get "*)
    shift
    for word; do
        if [ "$word" != power ]; then echo "$word:pxe"; elif is_on; then echo power:1; else echo power:0; fi
    done
    ;;
"set power" | "cut ") exec "$folder/supply" "$@" ;;
esac
