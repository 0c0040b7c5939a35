package early

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// samples are the files that tests/enclave/test_member_json.py writes with the controller's own code.
func samples(t *testing.T) map[string][]byte {
	t.Helper()
	paths, _ := filepath.Glob("testdata/member-*.json")
	if len(paths) == 0 {
		t.Fatal("testdata has no samples")
	}
	found := map[string][]byte{}
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found[filepath.Base(path)] = raw
	}
	return found
}

// noteFilled records, for each JSON field within value, whether it holds more than its zero value.
func noteFilled(filled map[string]bool, path string, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			noteFilled(filled, path, value.Elem())
		}
	case reflect.Slice:
		for i := range value.Len() {
			noteFilled(filled, path, value.Index(i))
		}
	case reflect.Struct:
		if kind := value.Type().Name(); kind == "Stack" || kind == "Layout" { // which several disks have
			path = kind
		}
		for i := range value.NumField() {
			field, inner := value.Type().Field(i), value.Field(i)
			if field.Anonymous {
				noteFilled(filled, path, inner)
			} else if field.IsExported() {
				name := path + "." + field.Name
				empty := inner.IsZero() || (inner.Kind() == reflect.Slice || inner.Kind() == reflect.Map) && inner.Len() == 0
				filled[name] = filled[name] || !empty
				noteFilled(filled, name, inner)
			}
		}
	}
}

func TestEverySampleIsReadAndEveryFieldIsFilledBySome(t *testing.T) {
	filled := map[string]bool{"Member.Identity.Containers": true} // which only a reboot has
	for name, raw := range samples(t) {
		member, err := ParseMember(raw)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		noteFilled(filled, "Member", reflect.ValueOf(member))
	}
	if !filled["Member.Identity.Bulletin.Body"] || !filled["Layout.Mounts.Path"] || !filled["Member.Tunnel.Gateway.ID"] {
		t.Error("the walk missed embedded, listed or optional fields")
	}
	for name, isFilled := range filled {
		if !isFilled {
			t.Errorf("no sample fills %s: does the controller send it?", name)
		}
	}
}

func TestAnUnknownFieldIsRefusedAtEveryDepth(t *testing.T) {
	fullest := string(samples(t)["member-fullest.json"])
	// Each is the start of an object, or of a list whose first entry is one.
	for _, place := range []string{
		`{`, `"networks": [`, `"identity": {`, `"bulletin": {`, `"tunnel": {`, `"gateway": {`, `"watch": {`,
		`"disk": {`, `"root": {`, `"mounts": [`, `"stack": {`,
	} {
		start := strings.Index(fullest, place)
		if start < 0 {
			t.Fatalf("the sample has no %s", place)
		}
		inside := start + strings.Index(fullest[start:], "{") + 1
		raw := []byte(fullest[:inside] + `"surprise": true,` + fullest[inside:])
		_, err := ParseMember(raw)
		// A light node decodes a Member from a stream.
		for _, err := range []error{err, json.NewDecoder(bytes.NewReader(raw)).Decode(new(Member))} {
			if err == nil || !strings.Contains(err.Error(), `unknown field "surprise"`) {
				t.Errorf("in %s: %v", place, err)
			}
		}
	}
}

func TestARefusalSaysWhy(t *testing.T) {
	for raw, why := range map[string]string{
		`{"format": 2, "surprise": 1}`: "it has format 2, and this early userspace reads 1",
		`{"name": "research-1"}`:       "it has format 0, and this early userspace reads 1",
		`null`:                         "it has format 0, and this early userspace reads 1",
		`{"format": 1, "surprise": 1}`: `json: unknown field "surprise"`,
		`{"format": 1} {"sme": true}`:  "invalid character '{' after top-level value",
		`{"format": 1}]`:               "invalid character ']' after top-level value",
		`{"format": 1, "name": "re`:    "unexpected end of JSON input",
		``:                             "unexpected end of JSON input",
	} {
		want := "cannot read /bolted/member.json: " + why +
			"\nthe firmware and the controller may be of different releases: upgrade the older"
		if _, err := ParseMember([]byte(raw)); err == nil || err.Error() != want {
			t.Errorf("%s: %v", raw, err)
		}
	}
}
