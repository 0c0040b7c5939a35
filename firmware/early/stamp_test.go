package early

import (
	"errors"
	"testing"
)

func TestOnlyAnExpectedStampIsFollowedAndTheNextIsHigher(t *testing.T) {
	stamps := Stamps{Accept: [][2]uint64{{5, 6}, {100, 1<<63 - 1}}, Next: 200}
	for found, want := range map[uint64]uint64{5: 200, 6: 200, 100: 200, 300: 301} {
		if next, err := stamps.following(found); next != want || err != nil {
			t.Errorf("after %d: got %d (%v), want %d", found, next, err, want)
		}
	}
	for _, found := range []uint64{0, 4, 7, 99} {
		if _, err := stamps.following(found); !errors.Is(err, errRolledBack) {
			t.Errorf("%d: got %v", found, err)
		}
	}
}

func TestAPoolThatHasFailedHasNoStamp(t *testing.T) {
	if stamp, err := parseStamp("0 1024 thin-pool 4294967296 1/2 3/4 - rw"); stamp != 1<<32 || err != nil {
		t.Errorf("got %d (%v)", stamp, err)
	}
	for _, status := range []string{"0 1024 thin-pool Fail", "0 1024 thin-pool Error", ""} {
		if _, err := parseStamp(status); err == nil {
			t.Errorf("%q was taken", status)
		}
	}
}
