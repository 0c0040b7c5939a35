package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/u-root/u-root/pkg/cpio"
)

// The states that the agent reports. It only ever moves down this list.
const (
	stateWaiting  = "waiting"
	stateFetching = "fetching"
	stateStaged   = "staged"
	stateLaunched = "launched"
	stateFailed   = "failed"
)

// TimeFile is added to the initrd with the time of the launch, since the hardware clock is not to be believed.
const TimeFile = "bolted/time"

// roomForFiles is kept after the initrds, so that adding the payload's files seldom copies those.
const roomForFiles = 2 << 20

// staged is a checked payload with its checked boot files.
type staged struct {
	Payload
	digest         string
	kernel, initrd []byte
}

func (a *agent) fail(err error) error {
	log.Printf("stopped: %v", err)
	a.state, a.failure = stateFailed, err.Error()
	return err
}

// accept opens the payload once both halves of its key are here. That happens once a boot, whatever is inside.
func (a *agent) accept() {
	if a.key = a.halves.join(a.claim.AgentID); a.key == nil {
		return
	}
	next := &staged{}
	signed, err := decryptPayload(a.key, a.halves.payload)
	if err == nil {
		err = openSigned(a.claim.Key, "payload", signed, &next.Payload)
	}
	if err == nil {
		err = next.check(digest([]byte(a.publicPEM)))
	}
	if err != nil {
		_ = a.fail(fmt.Errorf("the payload is refused: %w", err))
		return
	}
	next.digest, a.state = digest(signed), stateFetching
	go func() {
		err := a.stage(next)
		a.mu.Lock()
		defer a.mu.Unlock()
		if err != nil {
			_ = a.fail(err)
			return
		}
		a.staged, a.state = next, stateStaged
		log.Printf("payload accepted; waiting on %s for the launch", next.Address)
	}()
}

// stage fetches the boot files while the node is still in its airlock, then takes the enclave's address.
func (a *agent) stage(next *staged) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	if next.kernel, err = a.fetchFiles(ctx, 0, next.Kernel); err != nil {
		return err
	}
	if next.initrd, err = a.fetchFiles(ctx, roomForFiles, next.Initrds...); err != nil {
		return err
	}
	if err := a.Platform.SetClock(time.Unix(next.Time, 0)); err != nil {
		return err
	}
	return a.Platform.AddAddress(next.Address)
}

func (a *agent) launch(_ url.Values, body []byte) (results, error) {
	if a.state != stateStaged {
		return nil, fmt.Errorf("nothing can be launched in state %s", a.state)
	}
	var order Launch
	err := openSigned(a.claim.Key, "launch", body, &order)
	if err == nil {
		err = order.check(digest([]byte(a.publicPEM)))
	}
	if err == nil && (order.Payload != a.staged.digest || order.Nonce == "") {
		err = errors.New("it needs a nonce and the digest of this boot's payload")
	}
	if err != nil { // Anyone on the VLAN could have sent this, so the node keeps waiting for the real one.
		return nil, fmt.Errorf("the launch is refused: %w", err)
	}

	if err := a.measure("launch", body); err != nil {
		return nil, a.fail(err)
	}
	files := map[string][]byte{}
	maps.Copy(files, a.staged.Files)
	files[TimeFile] = strconv.AppendInt(nil, order.Time, 10)
	initrd, err := appendFiles(a.staged.initrd, files)
	if err == nil {
		err = a.Platform.Load(a.staged.kernel, initrd, a.staged.Cmdline)
	}
	if err != nil {
		return nil, a.fail(fmt.Errorf("loading the kernel: %w", err))
	}
	a.state = stateLaunched
	close(a.launched)
	return results{}, nil
}

func appendFiles(initrd []byte, files map[string][]byte) ([]byte, error) {
	var records []cpio.Record
	for _, name := range slices.Sorted(maps.Keys(files)) {
		records = append(records, cpio.StaticFile(name, string(files[name]), 0o400))
	}
	buffer := bytes.NewBuffer(append(initrd, make([]byte, -len(initrd)&3)...))
	archive := cpio.Newc.Writer(buffer)
	err := errors.Join(cpio.WriteRecordsAndDirs(archive, records), cpio.WriteTrailer(archive))
	return buffer.Bytes(), err
}
