# librbd's rbd_discard returns the count of bytes that it discarded, and tgt takes anything but zero for a failure.
# It then tells the member of a hardware error, though the discard was done. tgtd loads this in front of librbd:
#
#	int rbd_discard(image, offset, length) { return min(0, dlsym(RTLD_NEXT, "rbd_discard")(image, offset, length)); }
#
# It is written in x86-64 assembly so that a gateway needs no compiler.

	.text
	.globl	rbd_discard
	.type	rbd_discard, @function
rbd_discard:
	push	%rdi
	push	%rsi
	push	%rdx
	mov	$-1, %rdi		# RTLD_NEXT
	lea	name(%rip), %rsi
	call	dlsym@PLT
	mov	16(%rsp), %rdi
	mov	8(%rsp), %rsi
	mov	(%rsp), %rdx
	call	*%rax
	add	$24, %rsp
	xor	%ecx, %ecx
	test	%eax, %eax
	cmovg	%ecx, %eax
	ret

	.section .rodata
name:	.string	"rbd_discard"

	.section .note.GNU-stack, "", @progbits	# The stack stays unexecutable.
