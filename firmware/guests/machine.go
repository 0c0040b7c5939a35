package guests

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"

	"github.com/google/go-tpm/tpm2/transport"
	"golang.org/x/sys/unix"

	"bolted/firmware/tpm"
)

const (
	ovmf      = "/usr/share/OVMF/"
	codeFile  = "OVMF_CODE_4M.fd"
	varsFile  = "OVMF_VARS_4M.fd"
	consoles  = "/var/log/libvirt/qemu/"
	lastWords = 4000

	// It has no disk and no option ROM, and boots LinuxBoot from its airlock by HTTP. A reset ends it, as it ends an
	// admission. Its memory is never shared, and is left out of core dumps. Its TPM has the interface CRB, since
	// with TIS each byte of a command is an exit to QEMU.
	definition = `<domain type="kvm">
  <name>%[1]s</name>
  <memory unit="MiB" dumpCore="off">%[2]d</memory>
  <memoryBacking><nosharepages/></memoryBacking>
  <vcpu>%[3]d</vcpu>
  <cpu mode="host-passthrough"/>
  <os>
    <type arch="x86_64" machine="q35">hvm</type>
    <loader readonly="yes" type="pflash" format="raw">%[4]s/` + codeFile + `</loader>
    <nvram template="` + ovmf + varsFile + `" templateFormat="raw" format="raw">%[4]s/` + varsFile + `</nvram>
  </os>
  <sysinfo type="fwcfg">
    <entry name="opt/org.tianocore/IPv4PXESupport">no</entry>
    <entry name="opt/org.tianocore/IPv6PXESupport">no</entry>
  </sysinfo>
  <features><acpi/></features>
  <on_reboot>destroy</on_reboot>
  <devices>
    <interface type="ethernet">
      <mac address="%[5]s"/><target dev="%[6]s" managed="no"/><model type="virtio"/><rom enabled="no"/><boot order="1"/>
    </interface>
    <tpm model="tpm-crb"><backend type="emulator" version="2.0"><source type="dir" path="%[4]s/tpm"/></backend></tpm>
    <serial type="file"><source path="%[7]s"/></serial>
    <rng model="virtio"><backend model="random">/dev/urandom</backend></rng>
    <controller type="usb" model="none"/>
    <memballoon model="none"/>
  </devices>
</domain>`
)

func domain(guest Guest) string { return "bolted-" + guest.Name }

func consoleLog(guest Guest) string { return consoles + domain(guest) + "-console.log" }

func console(guest Guest) error {
	text, err := os.ReadFile(consoleLog(guest))
	os.Stdout.Write(text[max(0, len(text)-lastWords):])
	return err
}

// survey fails unless this member could start a guest.
func survey() error {
	if _, err := os.Stat("/dev/kvm"); err != nil {
		return errors.New("it has no virtualisation, or no driver for it: ask the provider to turn on VT-x or SVM")
	}
	for _, needed := range [][2]string{
		{"virsh", "libvirt-clients"}, {"libvirtd", "libvirt-daemon"}, {"qemu-system-x86_64", "qemu-system-x86"},
		{"swtpm_setup", "swtpm-tools"}, {"openvpn", "openvpn"}, {ovmf + codeFile, "ovmf"},
	} {
		_, notFound := exec.LookPath(needed[0])
		if _, absent := os.Stat(needed[0]); notFound != nil && absent != nil {
			return fmt.Errorf("it lacks %s: add the package %s to its image", needed[0], needed[1])
		}
	}
	var system unix.Sysinfo_t
	return errors.Join(unix.Sysinfo(&system), json.NewEncoder(os.Stdout).Encode(map[string]uint64{"memory": system.Totalram >> 20}))
}

// newTPM makes a TPM's state, and returns the endorsement key that LinuxBoot will find in it.
func newTPM(state string) ([]byte, error) {
	if err := errors.Join(os.Mkdir(state, 0o700), run("", "swtpm_setup", "--tpm2", "--tpmstate", state, "--pcr-banks", "sha256")); err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "tpm"), os.NewFile(uintptr(pair[1]), "swtpm")
	swtpm := exec.Command("swtpm", "socket", "--tpm2", "--tpmstate", "dir="+state, "--flags", "not-need-init,startup-clear", "--terminate", "--fd=3")
	swtpm.ExtraFiles = []*os.File{theirs}
	if err := errors.Join(swtpm.Start(), theirs.Close()); err != nil {
		return nil, err
	}
	identity, err := tpm.New(transport.FromReadWriter(ours)).Identity(tpm.AttestationKey)
	if err = errors.Join(err, ours.Close(), swtpm.Wait()); err != nil {
		return nil, err
	}
	return identity.EK, nil
}

// start gives a guest a new TPM, new UEFI variables, and a copy of UEFI that no upgrade of the package changes.
func (s Store) start(guest Guest) error {
	mac, err1 := net.ParseMAC(guest.MAC)
	code, err2 := os.ReadFile(ovmf + codeFile)
	if err := errors.Join(err1, err2, s.stop(guest), os.MkdirAll(s.path(guest.Name), 0o755)); err != nil {
		return err
	}
	ek, err := newTPM(s.path(guest.Name, "tpm"))
	if err != nil {
		return fmt.Errorf("making its TPM: %w", err)
	}
	err = errors.Join(os.WriteFile(s.path(guest.Name, "ek"), ek, 0o600), os.WriteFile(s.path(guest.Name, codeFile), code, 0o444), plug(guest))
	if err != nil {
		return err
	}
	text := fmt.Sprintf(definition, domain(guest), guest.Memory, guest.CPUs, s.path(guest.Name), mac, tap(guest), consoleLog(guest))
	return run(text, "virsh", "create", "/dev/stdin")
}
