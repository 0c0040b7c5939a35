package agent

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"net/url"
	"slices"
	"time"
)

// EraseOrder names disks from this boot's survey.
type EraseOrder struct {
	header
	Disks []string `json:"disks"`
	// Seconds is how long the controller waits. What would take longer is left, with an error. Zero is no limit.
	Seconds int64 `json:"seconds"`
}

// Erasure has neither a method nor an error while it is under way.
type Erasure struct {
	Method string `json:"method"`
	Error  string `json:"error"`
}

// erase answers at once, since a disk can take hours.
func (a *agent) erase(_ url.Values, body []byte) (results, error) {
	var order EraseOrder
	if err := a.openOrder("erase", body, &order); err != nil {
		return nil, err
	}
	if a.erasures != nil {
		return nil, errors.New("this boot has had its order to erase")
	}
	drives, erasures := map[string][]Disk{}, map[string]Erasure{}
	for _, name := range order.Disks {
		at := slices.IndexFunc(a.disks, func(disk Disk) bool { return disk.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("its survey has no disk %q, so none is erased", name)
		}
		// A drive can show as several disks, and erases them all at once, so those take turns.
		drive := cmp.Or(a.disks[at].Serial, name)
		drives[drive], erasures[name] = append(drives[drive], a.disks[at]), Erasure{}
	}
	a.erasures = erasures
	for _, disks := range drives {
		go a.eraseInTurn(disks, time.Duration(order.Seconds)*time.Second)
	}
	return results{}, nil
}

func (a *agent) eraseInTurn(disks []Disk, limit time.Duration) {
	for _, disk := range disks {
		method, err := a.Platform.Erase(disk, limit)
		done := Erasure{Method: method}
		if err != nil {
			done = Erasure{Error: err.Error()}
		}
		log.Printf("erasing %s: %s%s", disk.Name, done.Method, done.Error)
		a.mu.Lock()
		a.erasures[disk.Name] = done
		a.mu.Unlock()
	}
}

func (a *agent) erased(url.Values, []byte) (results, error) {
	disks := results{}
	for name, erasure := range a.erasures {
		disks[name] = erasure
	}
	return results{"disks": disks}, nil
}
