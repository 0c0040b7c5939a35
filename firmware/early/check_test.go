package early

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFilesystemIsRepairedOrRefusedOnlyIfItIsMarkedAsDamaged(t *testing.T) {
	for _, one := range []struct {
		name, harm string
		refused    bool
	}{
		{"sound", "", false},
		{"with a feature that e2fsck lacks", "feature FEATURE_R31", false},
		{"with a wrong count", "ssv free_inodes_count 1\nssv state 3", false},
		{"with no root folder", "clri <2>\nssv state 3", true},
	} {
		image := filepath.Join(t.TempDir(), "image")
		harm := exec.Command("/usr/sbin/debugfs", "-w", "-f", "-", image)
		harm.Stdin = strings.NewReader(one.harm + "\n")
		if err := run("", "/usr/sbin/mke2fs", "-q", "-t", "ext4", image, "8M"); err != nil || harm.Run() != nil {
			t.Fatal(err)
		}
		if marked := isMarkedDamaged(image); marked != strings.Contains(one.harm, "state 3") {
			t.Errorf("%s: marked is %v", one.name, marked)
		}
		if err := check("/usr/sbin/e2fsck", image); (err != nil) != one.refused || isMarkedDamaged(image) != one.refused {
			t.Errorf("%s: got %v", one.name, err)
		}
	}
}
