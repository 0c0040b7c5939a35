package early

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Disk says where the root is, and how to log in to it.
type Disk struct {
	Target     string `json:"target"`
	Initiator  string `json:"initiator"`
	User       string `json:"user"`
	Secret     string `json:"secret"`
	Partition  int    `json:"partition"`
	Filesystem string `json:"filesystem"`
}

// writeInitiator stores the one target as open-iscsi's node record, which keeps the secret off command lines.
// A replacement timeout below zero makes I/O wait for the gateway for ever, and never fail.
func writeInitiator(member Member) error {
	disk := member.Disk
	record := fmt.Sprintf(`node.name = %s
node.tpgt = -1
node.startup = manual
iface.iscsi_ifacename = default
iface.transport_name = tcp
node.session.auth.authmethod = CHAP
node.session.auth.username = %s
node.session.auth.password = %s
node.session.timeo.replacement_timeout = -1
node.session.reopen_max = 0
node.session.initial_login_retry_max = 2
node.conn[0].address = %s
node.conn[0].port = 3260
node.conn[0].timeo.login_timeout = 5
node.conn[0].timeo.noop_out_interval = 5
node.conn[0].timeo.noop_out_timeout = 10
`, disk.Target, disk.User, disk.Secret, member.Gateway)
	return write(0o600, map[string]string{
		"/etc/iscsi/initiatorname.iscsi": "InitiatorName=" + disk.Initiator + "\n",
		"/etc/iscsi/iscsid.conf":         "",
		"/etc/passwd":                    "root:x:0:0::/:\n", // iscsid looks its callers up
		"/run/lock/iscsi/lock":           "",
		fmt.Sprintf("/var/lib/iscsi/nodes/%s/%s,3260", disk.Target, member.Gateway): record,
	})
}

func run(input string, command ...string) error {
	tool := exec.Command(command[0], command[1:]...)
	tool.Stdin = strings.NewReader(input)
	if output, err := tool.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", command[0], err, output)
	}
	return nil
}

// waitFor returns the first path that matches pattern, or "" after a minute.
func waitFor(pattern string) string {
	for range 1200 {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[0]
		}
		time.Sleep(50 * time.Millisecond)
	}
	return ""
}

// connect logs in, for as long as that takes, and returns the disk's name. The disk is found below the iSCSI
// session in sysfs, never by a label or UUID that another disk could carry.
func connect(disk Disk) (string, error) {
	for {
		err := run("", "/usr/sbin/iscsiadm", "--mode", "node", "--targetname", disk.Target, "--login")
		if sessions, _ := filepath.Glob("/sys/class/iscsi_session/*"); err == nil || len(sessions) > 0 {
			break
		}
		log.Printf("%v; trying again", err)
		time.Sleep(time.Second)
	}
	partition := waitFor("/sys/class/iscsi_session/*/device/target*/*:1/block/*/*" + strconv.Itoa(disk.Partition))
	if partition == "" {
		return "", fmt.Errorf("%s has no partition %d", disk.Target, disk.Partition)
	}
	block := filepath.Dir(partition)
	// tgt turns WRITE SAME into one Ceph write a sector.
	if err := os.WriteFile(waitFor(block+"/device/scsi_disk/*/max_write_same_blocks"), []byte("0"), 0); err != nil {
		return "", err
	}
	return filepath.Base(block), nil
}

func mountRoot(member Member) error {
	name, err := connect(member.Disk)
	if err != nil {
		return err
	}
	number := strconv.Itoa(member.Disk.Partition)
	if err := growPartition(name, number); err != nil {
		return err
	}
	if err := os.MkdirAll(newRoot, 0o755); err != nil {
		return err
	}
	// Unwritten blocks of a clone read as zeros, so inode tables need no zeroing.
	if err := unix.Mount(waitFor("/dev/"+name+number), newRoot, member.Disk.Filesystem, 0, "noinit_itable"); err != nil {
		return fmt.Errorf("partition %s: %w", number, err)
	}
	return growFilesystem(name + number)
}

func sectors(device, attribute string) (uint64, error) {
	text, err := os.ReadFile("/sys/class/block/" + device + "/" + attribute)
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
}

// growPartition lets the root partition reach the end of a disk that is larger than its image.
func growPartition(name, number string) error {
	whole, err1 := sectors(name, "size")
	start, err2 := sectors(name+number, "start")
	size, err3 := sectors(name+number, "size")
	const slack = 4 << 20 / 512
	if err := errors.Join(err1, err2, err3); err != nil || start+size+slack >= whole {
		return err
	}
	return run(",+\n", "/usr/sbin/sfdisk", "--quiet", "--wipe=never", "--wipe-partitions=never", "-N", number, "/dev/"+name)
}

// growFilesystem fills the partition. ext4 does nothing if it already does.
func growFilesystem(partition string) error {
	const resizeFS = 0x40086610 // EXT4_IOC_RESIZE_FS
	size, err := sectors(partition, "size")
	if err != nil {
		return err
	}
	root, err := os.Open(newRoot)
	if err != nil {
		return err
	}
	defer root.Close()
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(root.Fd()), &stat); err != nil {
		return err
	}
	blocks := size * 512 / uint64(stat.Bsize)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, root.Fd(), resizeFS, uintptr(unsafe.Pointer(&blocks))); errno != 0 {
		log.Printf("the root filesystem keeps its size: %v", errno)
	}
	return nil
}
