package early

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

// measured reads rules as IMA does: the first whose conditions all hold decides.
func measured(t *testing.T, rules []string, event string, uid, euid int) bool {
	facts, ids := strings.Fields(event), map[string]int{"uid": uid, "euid": euid}
	fails := func(condition string) bool {
		if key, _, ok := strings.Cut(condition, "="); ok && slices.Contains([]string{"func", "mask", "label"}, key) {
			return !slices.Contains(facts, condition)
		}
		at := max(0, strings.IndexAny(condition, "<>"))
		id, known := ids[condition[:at]]
		limit, err := strconv.Atoi(condition[at+1:])
		if !known || err != nil {
			t.Fatalf("%q goes by something other than the use and the account", condition)
		}
		return condition[at] == '<' && id >= limit || condition[at] == '>' && id <= limit
	}
	for _, rule := range rules {
		if words := strings.Fields(rule); !slices.ContainsFunc(words[1:], fails) {
			return words[0] == "measure"
		}
	}
	return false
}

func TestEachScopeMeasuresWhatItsAccountsRunAndAllThatEntersTheKernel(t *testing.T) {
	accounts := []struct {
		uid, euid int
		system    bool
	}{
		{0, 0, true}, {999, 999, true}, {1000, 1000, false}, {60000, 60000, false},
		{60001, 60001, true}, {65534, 65534, true}, {65536, 65536, false},
		{1000, 0, true}, {0, 1000, true}, {100000, 0, true}, {1<<30 - 1, 1<<30 - 1, false}, {1 << 30, 1 << 30, true},
	}
	for _, scope := range []string{"all", "system", ""} {
		rules := Watch{Scope: scope}.rules()
		for _, account := range accounts {
			inScope := account.system || scope != "system"
			for event, want := range map[string]bool{
				"func=BPRM_CHECK mask=MAY_EXEC":    inScope,
				"func=MMAP_CHECK mask=MAY_EXEC":    inScope,
				"func=MODULE_CHECK":                true,
				"func=CRITICAL_DATA label=modules": true,
				"func=KEXEC_KERNEL_CHECK":          true,
				"func=FILE_CHECK mask=MAY_READ":    false,
			} {
				if measured(t, rules, event, account.uid, account.euid) != want {
					t.Errorf("scope %q, uid %d, euid %d, %s: measured should be %v", scope, account.uid, account.euid, event, want)
				}
			}
		}
	}
}
