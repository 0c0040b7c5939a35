// Command early is process 1 of every member until its root disk is mounted, and then its helper and agent in RAM.
// It is process 1 again once the system has stopped. Under other names, it starts containers and guests.
package main

import (
	"log"
	"os"
	"path/filepath"

	"bolted/firmware/containers"
	"bolted/firmware/early"
	"bolted/firmware/guests"
	"bolted/firmware/machine"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bolted: ")
	if os.Getpid() == 1 && os.Args[0] == early.ShutdownName {
		machine.Stop(early.Shutdown(os.Args[1]))
	}
	if os.Getpid() == 1 {
		early.Boot()
	}
	tools := map[string]func([]string) error{containers.Program: containers.Main, guests.Program: guests.Main}
	if tool := tools[filepath.Join(filepath.Dir(guests.Program), filepath.Base(os.Args[0]))]; tool != nil {
		if err := tool(os.Args[1:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	if os.Args[0] == early.AgentName {
		log.Fatal(early.Attest())
	}
	machine.Stop(early.Stay())
}
