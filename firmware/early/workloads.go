package early

import (
	"errors"
	"os"

	"bolted/firmware/containers"
	"bolted/firmware/guests"
)

// prepareWorkloads runs inside the image. The controller brings a member its containers' grants, and a reboot carries them over.
func (b *boot) prepareWorkloads() error {
	if b.Watch == nil || b.Reboot == nil || b.Rescue != nil {
		return nil
	}
	files := map[string]string{}
	for name, text := range containers.Units(b.earlier.Containers) {
		files[units+name] = text
	}
	return errors.Join(
		write(0o644, files),
		containers.Folder.Put(b.earlier.Containers),
		os.Mkdir(containers.Volumes, 0o700),
		os.Symlink(lastRoot+ShutdownName, containers.Program),
		os.Symlink(lastRoot+ShutdownName, guests.Program),
	)
}
