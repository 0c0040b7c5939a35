package early

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	sshdConfig = "/etc/ssh/sshd_config"
	sshdDropIn = "/etc/ssh/sshd_config.d/00-bolted.conf"
	blockStart = "# BEGIN Bolted, which writes this at each boot\n"
	blockEnd   = "# END Bolted\n"
)

var (
	ourBlocks    = regexp.MustCompile(`(?s)` + blockStart + `.*?` + blockEnd)
	includeFirst = regexp.MustCompile(`(?i)\A(\s|#.*\n)*include[\s=]+"?(/etc/ssh/)?sshd_config\.d/\*(\.conf)?"?\s`)
	otherPort    = regexp.MustCompile(`(?im)^\s*port[\s=]`)
	usualPort    = regexp.MustCompile(`(?im)^\s*port[\s=]+22\s`)
	oneAddress   = regexp.MustCompile(`(?im)^\s*listenaddress[\s=]`)
	anyAddress   = regexp.MustCompile(`(?im)^\s*listenaddress[\s=]+0\.0\.0\.0(:22)?\s`)
)

// sshdSettings returns what must come first in sshd's configuration, and what must come last. `theirs` is all of the
// image's own. Whatever that says, root must be let in by key from the gateway, on port 22.
func sshdSettings(member Member, theirs string) (first, last string) {
	first = "HostKey /run/bolted/ssh_host_key\n" +
		"AuthorizedKeysFile .ssh/authorized_keys /run/bolted/authorized_keys/%u\n" +
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\nChallengeResponseAuthentication no\n"
	// Either keyword replaces the default, so it is used only where the image has done that already.
	if otherPort.MatchString(theirs) && !usualPort.MatchString(theirs) {
		first += "Port 22\n"
	}
	if oneAddress.MatchString(theirs) && !anyAddress.MatchString(theirs) {
		first += "ListenAddress " + member.Address.Addr().String() + ":22\n"
	}
	return first, "Match User root Address " + member.Gateway.String() + "\n" +
		"\tPermitRootLogin prohibit-password\n\tPubkeyAuthentication yes\n\tAuthenticationMethods publickey\n" +
		"\tAllowUsers root\n\tAllowGroups *\n\tDenyUsers none\n\tDenyGroups none\n"
}

// configureSSH leaves sshd_config alone if that reads the drop-ins before anything else. An older sshd has no Include.
func configureSSH(root string, member Member) error {
	old, err := os.ReadFile(root + sshdConfig)
	if errors.Is(err, fs.ErrNotExist) {
		old, _ = os.ReadFile(root + "/usr" + sshdConfig) // where some distributions keep their defaults
	} else if err != nil {
		return err
	}
	main := ourBlocks.ReplaceAllString(string(old), "")
	theirs := main + "\n"
	dropIns, _ := filepath.Glob(root + filepath.Dir(sshdDropIn) + "/*.conf")
	for _, name := range dropIns {
		if text, _ := os.ReadFile(name); name != root+sshdDropIn && strings.Contains(strings.ToLower(main), "include") {
			theirs += string(text) + "\n"
		}
	}
	first, last := sshdSettings(member, theirs)
	dropIn := ""
	if includeFirst.MatchString(main) {
		dropIn = first + last
	} else {
		main = blockStart + first + blockEnd + strings.TrimSuffix(main, "\n") + "\n" + blockStart + last + blockEnd
	}
	err = write(0o644, map[string]string{root + sshdDropIn: "# Written at each boot.\n" + dropIn})
	if err != nil || main == string(old) {
		return err
	}
	return rewrite(root+sshdConfig, main)
}

// rewrite replaces one of the image's files whole or not at all, and keeps its mode and its SELinux label.
func rewrite(name, text string) error {
	mode, next, label := fs.FileMode(0o644), name+".bolted", make([]byte, 256)
	if about, err := os.Stat(name); err == nil {
		mode = about.Mode().Perm()
	}
	err := write(mode, map[string]string{next: text})
	if size, unlabelled := unix.Getxattr(name, "security.selinux", label); unlabelled == nil {
		err = errors.Join(err, unix.Setxattr(next, "security.selinux", label[:size], 0))
	}
	if err == nil {
		err = access(next, os.O_RDONLY, (*os.File).Sync)
	}
	if err != nil {
		return err
	}
	return os.Rename(next, name)
}
