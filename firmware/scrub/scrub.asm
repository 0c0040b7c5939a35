; The first code of the LinuxBoot image. It zeroes all the memory that UEFI has free, on every processor, and then runs on
; into systemd's stub. The kernel's init_on_free zeroes the rest, but would miss the gaps between its first allocations.
;
; The names and offsets are from the UEFI specification, and from volume 2 of the PI specification for the MP services.
; Calls follow Microsoft's convention: rcx, rdx, r8, r9, and then the stack above 32 spare bytes.

bits 64

ConOut          equ 0x40        ; of the system table
BootServices    equ 0x60
TableCount      equ 0x68
Tables          equ 0x70
VendorTable     equ 16          ; of one of those, which starts with a GUID
TABLE_ENTRY     equ 24
OutputString    equ 0x08        ; of the console
RaiseTPL        equ 0x18        ; of the boot services
RestoreTPL      equ 0x20
AllocatePages   equ 0x28
FreePages       equ 0x30
GetMemoryMap    equ 0x38
AllocatePool    equ 0x40
CreateEvent     equ 0x50
CheckEvent      equ 0x78
InstallTable    equ 0xc0
SetWatchdog     equ 0x100
LocateProtocol  equ 0x140
StartupAllAPs   equ 0x10        ; of the MP services
PhysicalStart   equ 8           ; of a memory descriptor, which starts with its type
NumberOfPages   equ 24
Attribute       equ 32
NumberOfEntries equ 4           ; of the memory attributes table
DescriptorSize  equ 8
Entries         equ 16

TPL_CALLBACK    equ 8
AllocateAny     equ 0
AllocateAddress equ 2
LoaderData      equ 2           ; which Linux takes for free memory
BootServicesData equ 4
Conventional    equ 7
ACPIReclaim     equ 9           ; which Linux leaves alone, also after a kexec
SPECIAL_PURPOSE equ 0x40000     ; Linux sets such memory aside

FIRST           equ 1 << 20     ; Linux keeps no data below this, and UEFI wakes processors there
MAP_BYTES       equ 1 << 18
PIECE           equ 1 << 21     ; what a processor takes at a time
WORTH_SHARING   equ 1 << 28     ; waking the others takes a tenth of a second
SPARE_PAGES     equ 1 << 16     ; 256 MiB, in which UEFI and the stub can load the kernel

struc frame
    .arguments  resq 7
    .map        resq 1
    .map_bytes  resq 1
    .stride     resq 1
    .unused     resq 1
    .mp         resq 1
    .event      resq 1
    .tpl        resq 1
    .start      resq 1          ; of the range in hand
    .end        resq 1
    .next       resq 1          ; the start of its first piece that no processor has taken
    .left       resq 1          ; how many of its bytes are not yet zero
    .padding    resq 1          ; so that the stack is aligned at each call
endstruc

; Calls the function that the first parameter points at. The others are its arguments, each as lea computes it.
%macro efi 1-8 0, 0, 0, 0, 0, 0, 0
    lea rcx, [%2]
    lea rdx, [%3]
    lea r8, [%4]
    lea r9, [%5]
    lea rax, [%6]
    mov [rsp + 32], rax
    lea rax, [%7]
    mov [rsp + 40], rax
    lea rax, [%8]
    mov [rsp + 48], rax
    call [%1]
    test rax, rax               ; zero is success
%endmacro

    push rcx                    ; the stub's two arguments
    push rdx
    push rbx                    ; the boot services
    push rbp                    ; the system table
    push rsi                    ; spare
    push rdi                    ; the size of the range in hand, in pages
    sub rsp, frame_size
    mov rbp, rdx
    mov rbx, [rbp + BootServices]

    efi rbx + SetWatchdog       ; off, since one processor may take longer than it allows

; Linux never frees, and so never zeroes, the pages of the memory attributes table. UEFI has put that in a pool, among
; whatever the memory held before, so it moves to clean pages of its own.
    mov rcx, [rbp + TableCount]
    mov rsi, [rbp + Tables]
    mov rax, [rel memory_attributes]
    mov rdx, [rel memory_attributes + 8]
    sub rsi, TABLE_ENTRY
next_table:
    sub rcx, 1
    jb prepare
    add rsi, TABLE_ENTRY
    cmp rax, [rsi]
    jne next_table
    cmp rdx, [rsi + 8]
    jne next_table
    mov rsi, [rsi + VendorTable]
    mov edi, [rsi + NumberOfEntries]
    mov eax, [rsi + DescriptorSize]
    imul rdi, rax
    add rdi, Entries
    mov [rsp + frame.left], rdi
    add rdi, 0xfff
    shr rdi, 12
    efi rbx + AllocatePages, AllocateAny, ACPIReclaim, rdi, rsp + frame.start
    jnz fail
    mov rdi, [rsp + frame.start]
    mov rcx, [rsp + frame.left]
    rep movsb
    sub rcx, rdi                ; to the end of the page, with the zero that is in rax
    and ecx, 0xfff
    rep stosb
    mov rsi, [rsp + frame.start]
    efi rbx + InstallTable, rel memory_attributes, rsi
    jnz fail

prepare:
    efi rbx + AllocatePool, BootServicesData, MAP_BYTES, rsp + frame.map
    jnz fail
    efi rbx + CreateEvent, 0, 0, 0, 0, rsp + frame.event
    jnz fail
    efi rbx + LocateProtocol, rel mp_services, 0, rsp + frame.mp
    jz quieten
    mov qword [rsp + frame.mp], 0
quieten:                        ; so that no driver borrows a page just as we pass it
    efi rbx + RaiseTPL, TPL_CALLBACK
    mov [rsp + frame.tpl], rax
    mov qword [rsp + frame.end], FIRST

; Finds the lowest free range above the last one, as r10 to r11. Each call may change the map, so it is read anew.
next_range:
    mov qword [rsp + frame.map_bytes], MAP_BYTES
    mov rsi, [rsp + frame.map]
    efi rbx + GetMemoryMap, rsp + frame.map_bytes, rsi, rsp + frame.unused, rsp + frame.stride, rsp + frame.unused
    jnz fail
    mov rdi, [rsp + frame.map_bytes]
    add rdi, rsi
    mov r10, -1
.descriptor:
    cmp dword [rsi], Conventional
    jne .skip
    test dword [rsi + Attribute], SPECIAL_PURPOSE
    jnz .skip
    mov rax, [rsi + PhysicalStart]
    mov rdx, [rsi + NumberOfPages]
    shl rdx, 12
    add rdx, rax
    cmp rax, [rsp + frame.end]
    cmovb rax, [rsp + frame.end]
    cmp rax, rdx
    jae .skip
    cmp rax, r10
    cmovb r11, rdx
    cmovb r10, rax
.skip:
    add rsi, [rsp + frame.stride]
    cmp rsi, rdi
    jb .descriptor
    cmp r10, -1
    je finish

; Takes the range from UEFI. One descriptor may stand for several of UEFI's own, which it gives only one at a time.
    mov [rsp + frame.next], r10
    mov rdi, r11
    sub rdi, r10
    shr rdi, 12
take:
    mov rax, [rsp + frame.next]
    mov [rsp + frame.start], rax
    efi rbx + AllocatePages, AllocateAddress, LoaderData, rdi, rsp + frame.start
    jz taken
    shr rdi, 1
    jnz take
    jmp fail
taken:
    mov rax, rdi
    shl rax, 12
    mov [rsp + frame.left], rax
    mov rdx, [rsp + frame.start]
    add rdx, rax
    mov [rsp + frame.end], rdx

    mov rsi, [rsp + frame.mp]
    test rsi, rsi
    jz alone
    cmp rax, WORTH_SHARING
    jb alone
    mov r10, [rsp + frame.event]
    efi rsi + StartupAllAPs, rsi, rel zero, 0, r10, 0, rsp
    jnz by_turns
    mov rcx, rsp
    call zero
    mov rsi, [rsp + frame.event]
.wait:
    efi rbx + CheckEvent, rsi
    jnz .wait
    jmp zeroed
by_turns:                       ; UEFI may refuse to let this processor work beside the others, or have no others
    efi rsi + StartupAllAPs, rsi, rel zero, 0, 0, 0, rsp
alone:
    mov rcx, rsp
    call zero
zeroed:
    cmp qword [rsp + frame.left], 0
    jne fail

; Gives back only the start of each range below 4 GiB, since some UEFIs fill what is freed, a byte at a time.
    mov rsi, [rsp + frame.start]
    mov rax, rsi
    shr rax, 32
    jnz next_range
    mov eax, SPARE_PAGES
    cmp rdi, rax
    cmova rdi, rax
    efi rbx + FreePages, rsi, rdi
    jz next_range

fail:
    mov rsi, [rbp + ConOut]
    efi rsi + OutputString, rsi, rel complaint
.stop:
    hlt
    jmp .stop

; Runs on each processor, with the frame in rcx, until no piece is left to take. The stores bypass the caches.
zero:
    xor eax, eax
    mov r8d, PIECE
    mov rdx, r8
    lock xadd [rcx + frame.next], rdx
    mov r9, [rcx + frame.end]
    sub r9, rdx
    jbe .done
    cmp r9, r8
    cmova r9, r8
    lea r8, [rdx + r9]
.lines:
%assign offset 0
%rep 32
    movnti [rdx + offset], rax
%assign offset offset + 8
%endrep
    add rdx, offset
    cmp rdx, r8
    jb .lines
    sfence
    lock sub [rcx + frame.left], r9
    jmp zero
.done:
    ret

align 8
mp_services:
    dd 0x3fdda605
    dw 0xa76e, 0x4f46
    db 0xad, 0x29, 0x12, 0xf4, 0x53, 0x1b, 0x3d, 0x08
memory_attributes:
    dd 0xdcfa911d
    dw 0x26eb, 0x469f
    db 0xa2, 0x20, 0x38, 0xb7, 0xdc, 0x46, 0x12, 0x20
complaint:
    dw __?utf16?__(`bolted: the memory could not be scrubbed, so this node stops. Update its UEFI.\r\n`), 0

finish:
    mov rsi, [rsp + frame.tpl]
    efi rbx + RestoreTPL, rsi
    add rsp, frame_size
    pop rdi
    pop rsi
    pop rbp
    pop rbx
    pop rdx
    pop rcx
    ; efi.py adds the jump to the stub here.
