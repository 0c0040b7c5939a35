package agent

import (
	"log"
	"net"
	"net/http"
	"time"

	"bolted/firmware/machine"
)

// Stopped answers every request with why the boot stopped. It takes no input, and holds no key.
func Stopped(why error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/bolted/v1/status" {
			Reply(w, results{"state": stateFailed, "error": why.Error()}, nil)
		} else {
			Reply(w, nil, why)
		}
	})
}

// Stop says why on the consoles, and to the gateway if any NIC can still reach it. It never returns.
func Stop(why error) {
	go func() {
		for {
			if _, _, err := machine.JoinNetwork(machine.Quietly); err == nil { // The reason stays the console's last line.
				break
			}
			time.Sleep(5 * time.Second)
		}
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{Port: Port})
		if err == nil {
			err = (&http.Server{Handler: Stopped(why), ReadTimeout: time.Minute, MaxHeaderBytes: 8 << 10}).Serve(listener)
		}
		log.Printf("the gateway cannot be told: %v", err)
	}()
	machine.Stop(why)
}
