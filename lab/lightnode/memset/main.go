// Command memset is the initramfs of the scrub's benchmark. It says that the kernel is up and powers off. Given
// memset=yes, it first times zeroing memory on all cores.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	fmt.Println("the kernel is up")
	if os.Getenv("memset") == "yes" {
		measure()
	}
	must(unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF))
}

// measure leaves out the page faults, and uses large pages, so that only the stores are timed.
func measure() {
	var system unix.Sysinfo_t
	must(unix.Sysinfo(&system))
	share := int(system.Freeram) * 9 / 10 / runtime.NumCPU()
	var mapped, zeroed sync.WaitGroup
	start := make(chan struct{})
	for range runtime.NumCPU() {
		mapped.Add(1)
		zeroed.Add(1)
		go func() {
			memory, err := unix.Mmap(-1, 0, share, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
			must(err)
			must(unix.Madvise(memory, unix.MADV_HUGEPAGE))
			must(unix.Madvise(memory, unix.MADV_POPULATE_WRITE))
			mapped.Done()
			<-start
			clear(memory)
			zeroed.Done()
		}()
	}
	mapped.Wait()
	began := time.Now()
	close(start)
	zeroed.Wait()
	fmt.Printf("zeroed %.0f bytes a second\n", float64(share*runtime.NumCPU())/time.Since(began).Seconds())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
