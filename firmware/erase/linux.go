package erase

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	nvmeIoctlID    = 0x4e40
	nvmeIoctlAdmin = 0xc0484e41
	sgIO           = 0x2285

	// Only a format answers late: every other command works in the background.
	commandMilliseconds = 10 * 60 * 1000
)

// Disk erases the block device with this name, and says how. A limit of zero is none.
func Disk(name string, size int64, limit time.Duration) (string, error) {
	file, err := os.OpenFile("/dev/"+name, os.O_RDWR|unix.O_EXCL, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	d, methods := device{file}, []method{}
	vendor, _ := os.ReadFile("/sys/block/" + name + "/device/vendor")
	switch {
	case strings.HasPrefix(name, "nvme"):
		namespace, err := d.ioctl(nvmeIoctlID, nil)
		if err == nil {
			methods, err = nvmeMethods(d.admin, uint32(namespace))
		}
		if err != nil {
			return "", err
		}
	case strings.TrimSpace(string(vendor)) == "ATA":
		methods = ataMethods(d.scsi)
	case strings.HasPrefix(name, "sd"):
		methods = scsiMethods(d.scsi)
	}
	return erase(d, size, methods, limit)
}

type device struct{ *os.File }

func (d device) ioctl(request uintptr, argument unsafe.Pointer) (uintptr, error) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, d.Fd(), request, uintptr(argument))
	if errno != 0 {
		return 0, errno
	}
	return result, nil
}

func (d device) zero(offset, length int64) error {
	_, err := d.ioctl(unix.BLKZEROOUT, unsafe.Pointer(&[2]int64{offset, length}))
	return err
}

func (d device) settle() error {
	synced := d.Sync()
	_, err := d.ioctl(unix.BLKFLSBUF, nil)
	return errors.Join(synced, err)
}

// nvmeCommand is the kernel's struct nvme_passthru_cmd.
type nvmeCommand struct {
	opcode             uint8
	_                  [3]uint8
	namespace          uint32
	_                  [2]uint64
	data               *byte
	_, length, dword10 uint32
	_                  [5]uint32
	milliseconds, _    uint32
}

func (d device) admin(opcode uint8, namespace, dword10 uint32, data []byte) error {
	status, err := d.ioctl(nvmeIoctlAdmin, unsafe.Pointer(&nvmeCommand{
		opcode: opcode, namespace: namespace, data: unsafe.SliceData(data), length: uint32(len(data)), dword10: dword10,
		milliseconds: commandMilliseconds,
	}))
	if status != 0 {
		return fmt.Errorf("%w, with the status %#x", errRefused, status)
	}
	return err
}

// sgHeader is the kernel's struct sg_io_hdr.
type sgHeader struct {
	kind, direction          int32
	commandLength, senseRoom uint8
	_                        uint16
	length                   uint32
	data, command, sense     *byte
	milliseconds             uint32
	_                        [2]uint32
	_                        uint64
	status, _, _, senseUsed  uint8
	host, _                  uint16
	_                        [3]uint32
}

func (d device) scsi(command, in, out []byte) ([]byte, error) {
	const none, toDevice, fromDevice = -1, -2, -3
	sense, data, direction := make([]byte, 64), in, int32(none)
	if in != nil {
		direction = fromDevice
	} else if out != nil {
		data, direction = out, toDevice
	}
	header := sgHeader{
		kind: 'S', direction: direction, commandLength: uint8(len(command)), senseRoom: uint8(len(sense)),
		length: uint32(len(data)), data: unsafe.SliceData(data), command: &command[0], sense: &sense[0],
		milliseconds: commandMilliseconds,
	}
	_, err := d.ioctl(sgIO, unsafe.Pointer(&header))
	switch {
	case err != nil:
		return nil, err
	case header.senseUsed > 0:
		return sense[:header.senseUsed], nil
	case header.status != 0 || header.host != 0:
		return nil, fmt.Errorf("the command ended with the status %#x, and %#x from the controller", header.status, header.host)
	}
	return nil, nil
}
