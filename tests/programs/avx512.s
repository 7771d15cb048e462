# AVX-512F. Masks, registers 16 to 31 and upper halves are what GDB 13 misreads on AMD processors.
    .include "cases.inc"

variable ones, .fill 16, 4, 0x3f800000
variable loaded, .zero 64
variable stored, .zero 64
variable unreached, .zero 64

case masked_arithmetic
    vmovaps zmm17, [rip + ones]
    mov eax, 0x8101
    kmovw k1, eax
    vaddps zmm0, zmm17, zmm17               # 16 lanes
    vmulps zmm1{k1}{z}, zmm17, zmm17        # lanes 0, 8 and 15
    vfmadd231pd zmm1{k1}, zmm17, zmm17      # lane 0: there are only 8
    knotw k7, k1
    vsubps zmm2{k7}, zmm17, zmm17           # the other 13
    vzeroupper
    ret
end masked_arithmetic

case masked_moves
    mov eax, 0xf001
    kmovw k2, eax
    vmovups zmm0{k2}{z}, [rip + loaded]     # 5 lanes of 4 bytes
    vmovupd [rip + stored]{k2}, zmm0        # 1 lane of 8 bytes
    kxorw k2, k2, k2
    vmovups zmm0{k2}, [rip + unreached]
    vmovups [rip + unreached]{k2}, zmm0
    vzeroupper
    ret
end masked_moves

case broadcast_operand
    vpxord zmm0, zmm0, zmm0
    vaddps zmm0, zmm0, dword ptr [rip + ones]{1to16}
    vzeroupper
    ret
end broadcast_operand

variable below, .fill 16, 4, 1
variable table, .fill 16, 4, 2
variable above, .fill 16, 4, 3
variable beyond, .fill 16, 4, 4
# Lane 0 points below the table, 7 into it, 8 and 15 above it, and the others beyond it.
variable indices, .long -16, 32, 32, 32, 32, 32, 32, 1, 16, 32, 32, 32, 32, 32, 32, 17
variable gathered, .long 1, 0, 0, 0, 0, 0, 0, 2, 3, 0, 0, 0, 0, 0, 0, 3
    .set FOUR_LANES, 0x8181

case gather
    lea rax, [rip + table]
    vmovdqa32 zmm20, [rip + indices]
    mov ecx, FOUR_LANES
    kmovw k3, ecx
    vpxord zmm0, zmm0, zmm0
    vpgatherdd zmm0{k3}, [rax + zmm20 * 4]
    vpcmpneqd k4, zmm0, [rip + gathered]
    kortestw k4, k3                         # the gather has cleared its mask
    jnz 1f
    vzeroupper
    ret
1:  ud2
end gather

# Runs after the gather, whose data it overwrites.
case scatter
    lea rax, [rip + table]
    vmovdqa32 zmm3, [rip + indices]
    mov ecx, FOUR_LANES
    kmovw k5, ecx
    vpscatterdd [rax + zmm3 * 4]{k5}, zmm3
    cmp dword ptr [rip + above + 4], 17
    jne 1f
    vzeroupper
    ret
1:  ud2
end scatter

# Four adjacent elements fill the last 16 bytes of `table`; lanes left in place would reach `above`.
case compress
    mov ecx, FOUR_LANES
    kmovw k6, ecx
    vpcompressd [rip + table + 48]{k6}, zmm0
    vpexpandd zmm1{k6}{z}, [rip + table + 48]
    vzeroupper
    ret
end compress

# GDB 13 runs such an instruction wrongly if it is under a breakpoint.
variable answer, .fill 8, 8, 0x11223344
case evex_at_entry
    vmovdqa64 zmm16, [rip + answer]
    vmovq rax, xmm16
    cmp rax, [rip + answer]
    jne 1f
    ret
1:  ud2
end evex_at_entry
