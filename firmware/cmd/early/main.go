// Command early is process 1 of every member until its root disk is mounted, and then its helper in RAM.
package main

import (
	"log"
	"os"

	"bolted/firmware/early"
	"bolted/firmware/machine"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bolted: ")
	if os.Getpid() == 1 {
		machine.Stop(early.Boot())
	}
	machine.Stop(early.Stay())
}
