#!/usr/bin/env bash
# Tests a network of real peers on this machine; --help says how. It keeps to
# what bash 3.2 has, since macOS ships that.
set -euo pipefail

readonly max_peers=99
readonly max_chaos=3600
readonly replicas=3      # volunteers in a group of a new network
readonly group_threads=2 # low, so that every possible group is formed
readonly rounds=10       # posts from each peer
readonly patience=60     # seconds to wait for anything

usage() {
	cat <<END
usage: $0 [N] [--keep]
       $0 --chaos SECONDS [--seed SEED]

Starts N peers on loopback (1 to $max_peers, default 7), creates threads, posts from
all peers at once, checks every member's copy, prints the groups and cleans up.

  --keep   leave the peers running, to play with

With --chaos it kills, stops, ends and wipes volunteers under load for SECONDS
(1 to $max_chaos), while it moves threads and merges and splits groups. It does the
same to three managers, one at a time. Then it checks that posts, scripts and
fresh reads were linearizable and that no client saw an error.

  --seed   make the choices of an earlier run; their timing will differ
END
}

main() {
	parse_arguments "$@"
	dir=$(mktemp -d "${TMPDIR:-/tmp}/kairan-cluster.XXXXXX")
	trap clean_up EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM
	dir=$(CDPATH='' cd "$dir" && pwd)
	kairan=$dir/kairan
	if [[ -n $chaos ]]; then
		TMPDIR=$dir go test -C "$(dirname "$0")/../e2e" -tags chaos -run '^TestChaos$' \
			-timeout "$((2 * chaos + 600))s" -chaos "${chaos}s" ${seed:+-seed "$seed"}
		return
	fi

	echo "Building kairan"
	go build -C "$(dirname "$0")/.." -buildvcs=false -o "$kairan" ./cmd/kairan
	start_peers
	create_threads
	post_from_all
	check_copies
	echo
	on 1 status
	echo
	echo "OK: every member holds every post of its group, at its receipt's number."
	if $keep; then
		trap - EXIT
		invite_to_play
	fi
}

parse_arguments() {
	peers='' keep=false chaos='' seed=''
	while (($# > 0)); do
		case $1 in
		--keep) keep=true ;;
		--chaos)
			is_count "${2-}" "$max_chaos" || misuse "--chaos takes seconds, from 1 to $max_chaos"
			chaos=$2 && shift
			;;
		--seed)
			[[ ${2-} =~ ^[1-9][0-9]{0,18}$ ]] || misuse "--seed takes the number that an earlier run printed"
			seed=$2 && shift
			;;
		-h | --help) usage && exit ;;
		*)
			if [[ -n $peers ]] || ! is_count "$1" "$max_peers"; then
				misuse "$(printf 'cannot use the argument %q' "$1")"
			fi
			peers=$1
			;;
		esac
		shift
	done
	[[ -z $chaos || $peers$keep == false ]] || misuse "--chaos takes neither N nor --keep"
	[[ -n $chaos || -z $seed ]] || misuse "--seed needs --chaos"
	peers=${peers:-7}
	volunteers=$((peers - 1))
}

# is_count TEXT MOST
is_count() { [[ $1 =~ ^[1-9][0-9]{0,3}$ ]] && (($1 <= $2)); }

misuse() {
	echo "error: $1" >&2
	usage >&2
	exit 2
}

start_peers() {
	echo "Starting peers: $peers"
	start_peer 1 --new "Local cluster"
	local invite peer
	invite=$(on 1 invite)
	for ((peer = 2; peer <= peers; peer++)); do
		start_peer "$peer" --join "$invite"
	done
	await "the first group to form" first_group_is_formed
}

start_peer() {
	local peer=$1
	shift
	nohup "$kairan" --home "$dir/peer$peer" peer "$@" --listen /ip4/127.0.0.1/tcp/0 --json \
		</dev/null >"$dir/peer$peer.json" 2>"$dir/peer$peer.log" &
	pids[peer]=$!
	await "peer$peer to start" test -s "$dir/peer$peer.json"
	ids[peer]=$(field peer "$(<"$dir/peer$peer.json")")
	echo "  peer$peer  ${ids[peer]}"
}

# The manager fills in until there are two volunteers, and then leaves. Those
# whom the group does not need are idle.
first_group_is_formed() {
	local status members serving=$((volunteers < replicas ? volunteers : replicas))
	status=$(on 1 status --json) || return
	members=$(list members "$status")
	if ((volunteers < 2)); then
		serving=$peers
	elif [[ $members == *"${ids[1]}"* ]]; then
		return 1
	fi
	(($(wc -w <<<"$members") == serving && $(list idle "$status" | wc -w) >= volunteers - serving))
}

create_threads() {
	local thread groups=$((volunteers < replicas ? 1 : volunteers / replicas))
	thread_count=$((groups * group_threads))
	echo "Creating threads: $thread_count"
	on 1 admin set group-threads "$group_threads" >/dev/null
	for ((thread = 0; thread < thread_count; thread++)); do
		on 1 new "Thread $((thread + 1))" "The first post." --json >>"$dir/receipts"
		threads[thread]=$(field thread "$(tail -n 1 "$dir/receipts")")
	done
}

post_from_all() {
	local round peer posting
	echo "Posting from all peers at once: $rounds posts each"
	for ((round = 1; round <= rounds; round++)); do
		for ((peer = 1; peer <= peers; peer++)); do
			"$kairan" --home "$dir/peer$peer" post "${threads[(peer + round) % thread_count]}" \
				"Post $round from peer$peer." --name "peer$peer" --json >>"$dir/receipts" &
			posting[peer]=$!
		done
		for ((peer = 1; peer <= peers; peer++)); do
			wait "${posting[peer]}" || fail "post $round from peer$peer was not confirmed"
		done
	done
}

check_copies() {
	local thread row checked=0 sent=$((thread_count + rounds * peers))
	echo "Reading every member's copy"
	for thread in "${threads[@]}"; do
		row=$(on 1 list --json | grep -F "\"$thread\"") || fail "$thread is not listed"
		check_thread "$thread" "$(field group "$row")"
		checked=$((checked + $(wc -l <"$dir/confirmed")))
	done
	((checked == sent)) || fail "$sent posts were sent, and $checked found"
}

# Each member's copy must match the receipts, and be the main's byte for byte.
check_thread() {
	local thread=$1 group=$2 members member posts holders=''
	grep -F "\"$thread\"" "$dir/receipts" | numbers_and_ids | sort -n >"$dir/confirmed"
	awk '$1 != NR { exit 1 }' "$dir/confirmed" || fail "the receipts of $thread skip or repeat a number"
	members=$(list members "$(on 1 status --json | tr '{' '\n' | grep -F "\"id\":$group,")")
	[[ -n $members ]] || fail "group $group has no members"
	for member in $members; do
		on 1 read "$thread" --from "$member" --json >"$dir/$member.copy"
		numbers_and_ids <"$dir/$member.copy" | diff "$dir/confirmed" - >&2 ||
			fail "$(name_of "$member")'s copy of $thread differs from the receipts"
		diff "$dir/${members%% *}.copy" "$dir/$member.copy" >&2 ||
			fail "$(name_of "$member")'s copy of $thread differs from the main's"
		holders="$holders $(name_of "$member")"
	done
	posts=$(($(wc -l <"$dir/confirmed")))
	echo "  $thread  group $group  $posts posts, the same on$holders"
}

invite_to_play() {
	local place
	place=$(printf %q "$dir")
	cat <<END

The peers are still running. Each has a home, peer1 to peer$peers, and a log beside it. Try:
  cd $place
  ./kairan --home peer1 list
  ./kairan --home peer$peers post ${threads[0]} "Hello."
  ./kairan --home peer1 read ${threads[0]} l5 --follow

To stop them and delete their files:
  kill -9 ${pids[*]}; rm -rf $place
END
}

# on PEER COMMAND... runs a command in a peer's home.
on() { "$kairan" --home "$dir/peer$1" "${@:2}"; }

name_of() {
	local peer
	for peer in "${!ids[@]}"; do
		if [[ ${ids[peer]} == "$1" ]]; then echo "peer$peer"; fi
	done
}

# field NAME JSON prints a number or a plain string.
field() { sed -n "s/.*\"$1\":\"\{0,1\}\([^\",}]*\).*/\1/p" <<<"$2"; }

# list NAME JSON prints a list of plain strings as words.
list() { sed -n "s/.*\"$1\":\[\([^]]*\).*/\1/p" <<<"$2" | tr -d '"' | tr , ' '; }

numbers_and_ids() { sed 's/.*"number":\([0-9]*\),"id":"\([^"]*\)".*/\1 \2/'; }

# await WHAT COMMAND... repeats a command until it succeeds or a peer ends.
await() {
	local peer deadline=$((SECONDS + patience))
	until "${@:2}"; do
		for peer in "${!pids[@]}"; do
			kill -0 "${pids[peer]}" 2>/dev/null || fail "peer$peer has ended"
		done
		((SECONDS < deadline)) || fail "waited $patience s for $1"
		sleep 0.1
	done
}

fail() {
	echo "FAILED: $1" >&2
	exit 1
}

clean_up() {
	local status=$? log
	set +e
	trap '' HUP INT TERM PIPE
	if ((status > 0 && status < 128)); then
		for log in "$dir"/*.log; do
			[[ -s $log ]] && echo "--- the end of ${log##*/}" && tail -n 15 "$log"
		done >&2
	fi
	# Their files are about to go, so the peers have nothing to save.
	{
		jobs -pr | while read -r pid; do kill -9 "$pid"; done
		wait
	} 2>/dev/null
	rm -rf "$dir"
}

main "$@"
