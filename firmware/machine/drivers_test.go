package machine

import (
	"slices"
	"testing"
)

func TestDriversAreChosenByTheDevicesPresent(t *testing.T) {
	aliases := `# Aliases extracted from modules themselves.
alias pci:v00008086d00001572sv*sd*bc*sc*i* i40e
alias pci:v000015B3d00001017sv*sd*bc*sc*i* mlx5_core
alias virtio:d00000001v* virtio_net
`
	got := driversFor(aliases, []string{"pci:v00008086d00001572sv00008086sd00000007bc02sc00i00", "virtio:d00000002v00001AF4"})
	if !slices.Equal(got, []string{"i40e"}) {
		t.Error(got)
	}
}

func TestCiphersAreFoundByTheirPlaceAndNotTheirNames(t *testing.T) {
	index := "kernel/crypto/crc32c_generic.ko.xz:\nkernel/crypto/crc32c-cryptoapi.ko: kernel/lib/crypto/libaes.ko\n" +
		"kernel/arch/x86/crypto/aesni-intel.ko.zst:\nkernel/drivers/crypto/ccp/ccp.ko:\nkernel/fs/ext4/ext4.ko:\n"
	if got := ciphers(index); !slices.Equal(got, []string{"crc32c_generic", "crc32c-cryptoapi", "aesni-intel"}) {
		t.Error(got)
	}
}
