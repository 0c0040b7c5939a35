package early

import (
	"net/netip"
	"os"
	"strings"
	"testing"
)

func configured(t *testing.T, files map[string]string) (main, dropIn string) {
	root := t.TempDir()
	member := Member{Address: netip.MustParsePrefix("10.0.0.2/22"), Gateway: netip.MustParseAddr("10.0.0.1")}
	for name, text := range files {
		if err := write(0o600, map[string]string{root + name: text}); err != nil {
			t.Fatal(err)
		}
	}
	for boot := range 2 {
		if err := configureSSH(root, member); err != nil {
			t.Fatal(err)
		}
		now, _ := os.ReadFile(root + sshdConfig)
		if boot > 0 && string(now) != main {
			t.Errorf("the second boot changed\n%s\nto\n%s", main, now)
		}
		main = string(now)
	}
	text, _ := os.ReadFile(root + sshdDropIn)
	return main, string(text)
}

func TestAConfigurationThatReadsDropInsFirstIsLeftAlone(t *testing.T) {
	const debian = "# A comment\n\nInclude /etc/ssh/sshd_config.d/*.conf\n#Port 22\nUsePAM yes\n"
	main, dropIn := configured(t, map[string]string{sshdConfig: debian})
	if main != debian || !strings.Contains(dropIn, "HostKey /run/bolted/") || strings.Contains(dropIn, "Port") || strings.Contains(dropIn, "Listen") {
		t.Errorf("%s\n%s", main, dropIn)
	}
	if main, dropIn = configured(t, map[string]string{"/usr" + sshdConfig: debian}); main != "" || !strings.Contains(dropIn, "HostKey") {
		t.Errorf("%s\n%s", main, dropIn)
	}
}

func TestAnyOtherGetsOurSettingsAroundItsOwn(t *testing.T) {
	for _, theirs := range []string{
		"HostKey /etc/ssh/ssh_host_rsa_key\nPasswordAuthentication yes\n",
		"AuthorizedKeysFile none\nInclude /etc/ssh/sshd_config.d/*.conf\n",
		"#Include /etc/ssh/sshd_config.d/*.conf\r\nMatch User guest\r\n\tX11Forwarding no",
		"",
	} {
		main, dropIn := configured(t, map[string]string{sshdConfig: theirs})
		before, after, _ := strings.Cut(main, blockEnd+theirs)
		if !strings.HasPrefix(before, blockStart+"HostKey /run/") || !strings.Contains(after, "Match User root Address 10.0.0.1\n") || strings.Contains(dropIn, "HostKey") {
			t.Errorf("%s\n%s", main, dropIn)
		}
	}
}

func TestPort22IsAddedWhereTheImageListensElsewhere(t *testing.T) {
	_, dropIn := configured(t, map[string]string{
		sshdConfig: "Include sshd_config.d/*.conf\n", "/etc/ssh/sshd_config.d/own.conf": "port 2222\nListenAddress 127.0.0.1",
	})
	if !strings.Contains(dropIn, "Port 22\nListenAddress 10.0.0.2:22\n") {
		t.Error(dropIn)
	}
}
