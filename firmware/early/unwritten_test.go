package early

import (
	"os"
	"path/filepath"
	"testing"

	"bolted/firmware/agent"
)

func TestADiskIsWrittenUnlessTheKernelsCountsShowOtherwise(t *testing.T) {
	blocks := t.TempDir()
	write := func(path, text string) {
		path = filepath.Join(blocks, path)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal(path)
		}
	}
	for name, sectors := range map[string]string{
		"sda": "0", "sdb": "8", "sdc": "0", "nvme0n1": "0", "sde": "24", "sdf": "16", "dm-0": "40", "sdg": "8", "dm-1": "8",
	} {
		write(name+"/stat", "     170  0  8328  21  3  0  "+sectors+"  0  0  28  21  0  0  0  0  0  0\n")
		write(name+"/queue/iostats", "1\n")
	}
	write("sdc/queue/iostats", "0\n")
	for disk, holder := range map[string]string{"sde": "dm-0", "sdf": "dm-0", "sdg": "dm-1"} {
		write(disk+"/holders/"+holder, "")
		write(holder+"/slaves/"+disk, "")
	}
	write("dm-0/dm/name", "bolted-scratch\n")
	write("dm-1/dm/name", "scratch\n") // the tenant's own, which may be in the clear
	check := func(want map[string]bool) {
		t.Helper()
		for name, written := range want {
			if isWritten(blocks, agent.Disk{Name: name}) != written {
				t.Errorf("%s is written: %v", name, !written)
			}
		}
	}
	check(map[string]bool{"sda": false, "sdb": true, "sdc": true, "sdd": true, "nvme0n1": true, "sde": false, "sdf": false, "sdg": true})
	write("sdf/stat", "0 0 0 0 0 0 17 0 0 0 0\n") // one sector more than came through the scratch space
	check(map[string]bool{"sde": true, "sdf": true})
}
