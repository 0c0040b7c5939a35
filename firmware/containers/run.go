package containers

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	outputs     = "/var/log/bolted-containers"
	idsEach     = 1 << 16
	certificate = time.Minute // for which a start waits for the gateway's
)

// arguments are podman's. In a user namespace, no account on the member can look into the container's processes.
func (s Store) arguments(g Grant) []string {
	ids := fmt.Sprintf("0:%d:%d", Owners+g.Number*idsEach, idsEach)
	program, _ := json.Marshal(g.Command)
	all := []string{
		"--hooks-dir=" + s.path("hooks.d"), "run", "--rm", "--replace", "--name=bolted-" + g.Name, "--pull=never",
		"--annotation=" + label + "=" + g.Name, "--uidmap=" + ids, "--gidmap=" + ids, "--hostname=" + g.Name,
		"--log-driver=none", "--image-volume=ignore", "--systemd=false", "--no-healthcheck", "--http-proxy=false",
		"--unsetenv-all", "--entrypoint=" + string(program),
	}
	for _, name := range slices.Sorted(maps.Keys(g.Environment)) {
		all = append(all, "--env="+name+"="+g.Environment[name])
	}
	for _, port := range g.Ports {
		all = append(all, "--publish="+port)
	}
	return append(all, "sha256:"+g.Image)
}

func (s Store) awaitCertificate(name string) (err error) {
	for end := time.Now().Add(certificate); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		if _, err = tls.LoadX509KeyPair(s.path(name, "tls/cert.pem"), s.path(name, "tls/key.pem")); err == nil {
			return nil
		}
	}
	return fmt.Errorf("the gateway has not sent its certificate: %w", err)
}

// run lasts as long as the container. It outlasts systemd's SIGTERM, so that age can finish its file.
func (s Store) run(name string) error {
	grant, err := s.grant(name)
	if err == nil {
		err = s.awaitCertificate(name)
	}
	if err != nil {
		return err
	}
	podman := exec.Command("podman", s.arguments(grant)...)
	podman.Stdout, podman.Stderr = os.Stdout, os.Stderr
	finish := func() error { return nil }
	if grant.Recipient != "" {
		var pipe *os.File
		if pipe, finish, err = encryptedOutput(grant); err != nil {
			return err
		}
		podman.Stdout, podman.Stderr = pipe, pipe
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM)
	if err := podman.Start(); err != nil {
		return errors.Join(err, finish())
	}
	go func() {
		<-stop
		_ = exec.Command("podman", "stop", "--ignore", "bolted-"+name).Run() // If it fails, the unit's own stop follows.
	}()
	return errors.Join(podman.Wait(), finish())
}

func encryptedOutput(g Grant) (pipe *os.File, finish func() error, err error) {
	from, pipe, err := os.Pipe()
	if err = errors.Join(err, os.MkdirAll(outputs, 0o700)); err != nil {
		return nil, nil, err
	}
	defer from.Close()
	file := filepath.Join(outputs, g.Name+time.Now().UTC().Format("-20060102T150405.000Z.age"))
	age := exec.Command("age", "--recipient", g.Recipient, "--output", file)
	age.Stdin, age.Stderr = from, os.Stderr
	return pipe, func() error { return errors.Join(pipe.Close(), age.Wait()) }, age.Start()
}
