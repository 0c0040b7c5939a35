// Package board lists a server's hardware, and undoes what a tenant may have left in its firmware. No boot that can
// launch a tenant's kernel calls it.
package board

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"bolted/firmware/agent"
	"bolted/firmware/machine"
)

func read(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...)) // not every device has every attribute
	return strings.TrimSpace(string(text))
}

func number(base int, path ...string) int64 {
	value, _ := strconv.ParseInt(read(path...), base, 64)
	return max(value, 0)
}

func glob(pattern string) []string {
	found, _ := filepath.Glob(pattern)
	return found
}

// Survey reads the hardware from the proc and sys below root.
func Survey(root string) agent.Hardware {
	found := agent.Hardware{CPUs: runtime.NumCPU(), Disks: disks(root)}
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindStringSubmatch(read(root, "proc/cpuinfo")); model != nil {
		found.CPU = model[1]
	}
	// Unlike MemTotal, this counts what the kernel keeps for itself.
	memory := filepath.Join(root, "sys/devices/system/memory")
	found.Memory = number(16, memory, "block_size_bytes") * int64(len(glob(memory+"/memory[0-9]*")))
	for _, device := range glob(filepath.Join(root, "sys/class/net/*/device")) {
		nic := filepath.Dir(device)
		found.NICs = append(found.NICs, agent.NIC{
			MAC: read(nic, "address"), Speed: number(10, nic, "speed"), Link: read(nic, "carrier") == "1",
		})
	}
	for _, device := range glob(filepath.Join(root, "sys/bus/pci/devices/*")) {
		hex := func(name string) string { return strings.TrimPrefix(read(device, name), "0x") }
		_, undriven := os.Stat(device + "/driver")
		found.PCI = append(found.PCI, agent.Device{Class: hex("class"), ID: hex("vendor") + ":" + hex("device"), Driven: undriven == nil})
	}
	return found
}

func disks(root string) (found []agent.Disk) {
	for _, block := range glob(filepath.Join(root, "sys/block/*")) {
		_, absent := os.Stat(block + "/device")
		if size := number(10, block, "size") * 512; absent == nil && size > 0 && read(block, "hidden") != "1" {
			found = append(found, agent.Disk{Name: filepath.Base(block), Model: read(block, "device/model"), Serial: serial(block), Size: size})
		}
	}
	return found
}

// serial is the number on the drive's label. NVMe, virtio and SCSI each keep it in another place.
func serial(block string) string {
	page, _ := os.ReadFile(block + "/device/vpd_pg80")
	return strings.Trim(cmp.Or(read(block, "device/serial"), read(block, "serial"), string(page[min(4, len(page)):])), " \x00")
}

// Disks lists the disks that have appeared so far.
func Disks() []agent.Disk { return disks("/") }

// FindDisks loads the disk drivers, and waits until no more disks appear.
func FindDisks() error {
	if err := machine.LoadDriversFrom("disks.alias", "sd_mod"); err != nil {
		return err
	}
	for {
		before := disks("/")
		time.Sleep(3 * time.Second)
		if slices.Equal(before, disks("/")) {
			return nil
		}
	}
}
