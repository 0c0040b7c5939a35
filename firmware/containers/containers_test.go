package containers

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func sample(t *testing.T) (grants []Grant, raw []byte) {
	raw, err := os.ReadFile("testdata/grants.json")
	if err != nil || json.Unmarshal(raw, &grants) != nil {
		t.Fatal("the sample cannot be read", err)
	}
	return grants, raw
}

var ours, other = strings.Repeat("a", 64), strings.Repeat("b", 64)

// asked is a configuration as podman 5.4 writes one, for a container that has this id in a store of its own.
func asked(t *testing.T, grant Grant, id string) map[string]any {
	store := t.TempDir()
	list := `[{"id": "` + ours + `", "image": "` + grant.Image + `"}, {"id": "` + other + `", "image": "another"}]`
	if os.WriteFile(store+"/volatile-containers.json", []byte(list), 0o600) != nil {
		t.Fatal("the store cannot be made")
	}
	environment := []string{"HOME=/root"}
	for name, value := range grant.Environment {
		environment = append(environment, name+"="+value)
	}
	return map[string]any{
		"annotations": map[string]string{label: grant.Name},
		"root":        map[string]any{"path": "/var/tmp/intermediate-mountpoint-0.0"},
		"process":     map[string]any{"args": grant.Command, "env": environment},
		"mounts":      []mount{{Destination: "/proc", Type: "proc"}, {Destination: "/dev/shm", Source: store + "/" + id + "/userdata/shm"}},
		"linux":       map[string]any{"limit": json.Number("18446744073709551615"), "cgroupsPath": "machine.slice:libpod:" + id},
	}
}

func TestOnlyTheNamedContainerIsSuppliedAndOnlyWithItsOwn(t *testing.T) {
	grants, _ := sample(t)
	store, grant := Store(t.TempDir()), grants[1]
	if err := store.Put(grants); err != nil {
		t.Fatal(err)
	}
	process := func(c map[string]any) map[string]any { return c["process"].(map[string]any) }
	withVariable := func(entry string) func(map[string]any) {
		return func(c map[string]any) { process(c)["env"] = append([]string{entry}, process(c)["env"].([]string)...) }
	}
	withMount := func(path string) func(map[string]any) {
		return func(c map[string]any) {
			c["mounts"] = append(c["mounts"].([]mount), mount{Destination: path, Source: "/srv/x"})
		}
	}
	for why, change := range map[string]func(map[string]any){
		"":                                   func(map[string]any) {},
		`its image is "another"`:             func(c map[string]any) { maps.Copy(c, asked(t, grant, other)) },
		`its image is ""`:                    func(c map[string]any) { maps.Copy(c, asked(t, grant, strings.Repeat("c", 64))) },
		"mounted on its /etc/hosts":          withMount("/etc/hosts"),
		"it has another command":             func(c map[string]any) { process(c)["args"] = append(slices.Clone(grant.Command), "-v") },
		"it has another environment":         withVariable("LD_PRELOAD=/data/x.so"),
		"has PATH twice":                     withVariable("PATH=/data"),
		"something else is mounted on its /": withMount("/bin"),
		`has named no container ""`:          func(c map[string]any) { delete(c, "annotations") },
		"is not the container " + grants[0].Name: func(c map[string]any) {
			c["annotations"] = map[string]string{label: grants[0].Name}
		},
	} {
		configuration, out := asked(t, grant, ours), new(bytes.Buffer)
		change(configuration)
		raw, _ := json.Marshal(configuration)
		err := store.supply(bytes.NewReader(raw), out)
		if why != "" {
			if err == nil || !strings.Contains(err.Error(), why) || out.Len() > 0 {
				t.Errorf("%s: %v, %s", why, err, out)
			}
			continue
		}
		var given struct{ Mounts []mount }
		if err != nil || json.Unmarshal(out.Bytes(), &given) != nil || !strings.Contains(out.String(), "18446744073709551615") {
			t.Fatal(err, out)
		}
		if len(given.Mounts) != 3 || given.Mounts[2].Source != store.path(grant.Name) || !slices.Contains(given.Mounts[2].Options, "ro") {
			t.Error(given.Mounts)
		}
	}
}

func TestAContainerDoesNotStartWithoutItsVolume(t *testing.T) {
	if err := handOver(t.TempDir(), 0, 0); err == nil || !strings.Contains(err.Error(), "not mounted") {
		t.Error(err)
	}
}

func TestAChangedContainerStopsBeforeItsFilesChangeAndNoOtherDoes(t *testing.T) {
	grants, raw := sample(t)
	store, told := Store(t.TempDir()+"/containers"), []string{}
	secret := store.path(grants[0].Name, "secrets/password")
	systemctl := func(verb string, units []string) error {
		held, _ := os.ReadFile(secret)
		told = append(told, verb+" "+strings.Join(units, ",")+" "+string(held))
		return nil
	}
	grants[0].Secrets = nil
	changed, _ := json.Marshal(grants)
	for _, order := range [][]byte{raw, changed} {
		if err := store.converge(bytes.NewReader(order), systemctl); err != nil {
			t.Fatal(err)
		}
	}
	both := "bolted-container@db.service,bolted-container@web.service"
	if want := []string{"stop  ", "start " + both + " hush", "stop bolted-container@db.service hush", "start " + both + " "}; !slices.Equal(told, want) {
		t.Errorf("%q", told)
	}
	if about, _ := os.Stat(string(store)); about.Mode().Perm() != 0o700 {
		t.Error(about.Mode())
	}
	if err := store.converge(strings.NewReader("[]"), systemctl); err != nil {
		t.Fatal(err)
	}
	_ = filepath.WalkDir(string(store), func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(grants[1].Key)) {
			t.Error(path, "still has a key")
		}
		return nil
	})
}

func TestTheSampleFillsEveryFieldAndAnUnknownOneIsRefused(t *testing.T) {
	grants, _ := sample(t)
	for value, i := reflect.ValueOf(grants[0]), 0; i < value.NumField(); i++ {
		if value.Field(i).IsZero() {
			t.Error("the sample lacks", value.Type().Field(i).Name)
		}
	}
	if Store(t.TempDir()).converge(strings.NewReader(`[{"name": "a", "surprise": 1}]`), nil) == nil {
		t.Error("an unknown field was taken")
	}
}
