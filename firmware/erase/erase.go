// Package erase makes what a local disk held unreadable, by the best means that its drive has.
package erase

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"time"
)

const (
	sampleSize  = 4096
	samples     = 128
	zerosAtOnce = 256 << 20
	// An estimate of how long the zeros will take is believed after this much of the limit.
	trial = 20
)

var (
	// errRefused means that the drive did not begin, so that another method can be tried.
	errRefused = errors.New("the drive refused")
	errSlow    = errors.New("it must be overwritten, which takes too long to wait for")

	pollInterval = time.Second
)

// A method is one of a drive's own commands. It returns once the drive has finished.
type method struct {
	name string
	slow bool // it writes every sector, and the drive takes no other command until it has
	run  func() error
}

type disk interface {
	io.ReaderAt
	io.WriterAt
	zero(offset, length int64) error
	// settle has all that was written reach the drive, and all that is read next come from it.
	settle() error
}

// erase returns the name of the first method after which a sample reads as erased. Zeros come last. With a limit, it
// begins nothing that could outlast that and cannot be interrupted.
func erase(d disk, size int64, methods []method, limit time.Duration) (string, error) {
	mark := make([]byte, sampleSize)
	rand.Read(mark)
	gone := func(sample []byte) bool { return !bytes.Contains(sample, mark[:32]) }
	for _, m := range methods {
		if m.slow && limit > 0 {
			return "", errSlow
		}
		if err := plant(d, size, mark); err != nil {
			return "", err
		}
		err := m.run()
		if err != nil && !errors.Is(err, errRefused) {
			return "", fmt.Errorf("%s: %w", m.name, err)
		}
		if err == nil {
			if err = readBack(d, size, gone); err == nil {
				return m.name, nil
			}
		}
		log.Printf("%s: %v", m.name, err)
	}
	if err := plant(d, size, mark); err != nil {
		return "", err
	}
	if err := writeZeros(d, size, limit); err != nil {
		return "", err
	}
	if err := readBack(d, size, func(sample []byte) bool { return bytes.Count(sample, []byte{0}) == sampleSize }); err != nil {
		return "", err
	}
	return "zeros", nil
}

// offsets are spread evenly, from the first block to the last.
func offsets(size int64) (found []int64) {
	last := size/sampleSize - 1
	for i := int64(0); i < samples && last >= 0; i++ {
		found = append(found, last*i/(samples-1)*sampleSize)
	}
	return found
}

// plant marks the sample. A drive whose key has changed reads as noise, so only a mark shows that it has done anything.
func plant(d disk, size int64, mark []byte) error {
	for _, offset := range offsets(size) {
		if _, err := d.WriteAt(mark, offset); err != nil {
			return fmt.Errorf("it cannot be written, and may be locked: %w", err)
		}
	}
	return d.settle()
}

func readBack(d disk, size int64, erased func([]byte) bool) error {
	if err := d.settle(); err != nil {
		return err
	}
	sample := make([]byte, sampleSize)
	for _, offset := range offsets(size) {
		if _, err := d.ReadAt(sample, offset); err != nil {
			return fmt.Errorf("reading it back: %w", err)
		}
		if !erased(sample) {
			return fmt.Errorf("it still has its data at byte %d", offset)
		}
	}
	return nil
}

func writeZeros(d disk, size int64, limit time.Duration) error {
	began := time.Now()
	for offset := int64(0); offset < size; offset += zerosAtOnce {
		if spent := time.Since(began); limit > 0 && offset > 0 && spent > limit/trial &&
			spent.Seconds()*float64(size)/float64(offset) > limit.Seconds() {
			return errSlow
		}
		if err := d.zero(offset, min(zerosAtOnce, size-offset)); err != nil {
			return fmt.Errorf("writing zeros: %w", err)
		}
	}
	return nil
}

// await polls a drive that works in the background.
func await(busy func() (bool, error)) error {
	for {
		if still, err := busy(); err != nil || !still {
			return err
		}
		time.Sleep(pollInterval)
	}
}
