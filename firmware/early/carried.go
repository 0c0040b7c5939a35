package early

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"bolted/firmware/containers"
)

const (
	carriedFile = "/bolted/carried.json"
	// earlierList has the entries that earlier kernels added to IMA's list, which PCR 10 still covers.
	earlierList = "/bolted/ima-earlier"
	// lastList has the last kernel's whole list. Some kernels hand that over themselves.
	lastList = "/bolted/ima-last"
)

// carried is what one boot of an admission leaves for the next, besides its member.json.
type carried struct {
	Reboots         []string // the digest of what each has launched
	Kernel          string   // the digest of the last one's kernel
	WroteLocalDisks bool
	Containers      []containers.Grant
	Refusal         string // why the last reboot did not start the kernel that the system would choose
}

func readCarried() (found carried, err error) {
	raw, err := os.ReadFile(carriedFile)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err == nil {
		err = json.Unmarshal(raw, &found)
	}
	return found, err
}

// store replaces the file in one step, since the agent reads it.
func (c carried) store() error {
	raw, err := json.Marshal(c)
	if err == nil {
		err = os.WriteFile(carriedFile+".new", raw, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(carriedFile+".new", carriedFile)
}

// notHandedOver returns the entries that must go before those that this kernel lists.
func notHandedOver(earlier, last, own []byte) []byte {
	if len(own) > len(last) && bytes.HasPrefix(own, last) {
		return earlier
	}
	return append(earlier, last...)
}

// takeOver comes before the helper starts, and before this kernel measures anything.
func (b *boot) takeOver() (err error) {
	if b.earlier, err = readCarried(); err != nil {
		return err
	}
	if b.program, err = os.ReadFile("/init"); err != nil {
		return err
	}
	if b.earlier.Refusal != "" {
		_ = os.WriteFile("/dev/kmsg", []byte("<4>bolted: "+b.earlier.Refusal+"\n"), 0)
	}
	if b.Watch == nil {
		return nil
	}
	if len(b.earlier.Reboots) == 0 {
		return os.WriteFile(earlierList, nil, 0o600)
	}
	earlier, err1 := os.ReadFile(earlierList)
	last, err2 := os.ReadFile(lastList)
	own, err3 := os.ReadFile(imaList)
	return errors.Join(err1, err2, err3, os.WriteFile(earlierList, notHandedOver(earlier, last, own), 0o600), os.Remove(lastList))
}
