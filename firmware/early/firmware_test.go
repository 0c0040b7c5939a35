package early

import (
	"os"
	"testing"
)

func TestOurFirmwareIsUsedOnlyWhereTheImageHasNone(t *testing.T) {
	root := t.TempDir()
	err := write(0o644, map[string]string{
		root + "/lib/spare-firmware/intel/ice.pkg": "ours", root + "/lib/spare-firmware/a.bin": "ours",
		root + "/lib/spare-firmware/b.bin": "ours", root + "/lib/firmware/a.bin": "theirs", root + "/lib/firmware/b.bin.zst": "theirs",
	})
	if err != nil || offerFirmware(root) != nil {
		t.Fatal(err)
	}
	for name, wanted := range map[string]string{"intel/ice.pkg": "ours", "a.bin": "theirs", "b.bin": ""} {
		if got, _ := os.ReadFile(root + "/lib/firmware/" + name); string(got) != wanted {
			t.Errorf("%s holds %q", name, got)
		}
	}
}
