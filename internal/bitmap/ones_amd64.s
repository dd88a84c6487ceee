#include "textflag.h"

// SUM leaves the sum of Y0's four words in AX.
#define SUM \
	VEXTRACTI128 $1, Y0, X1; \
	VPADDQ       X1, X0, X0; \
	VPSRLDQ      $8, X0, X1; \
	VPADDQ       X1, X0, X0; \
	VMOVQ        X0, AX;     \
	VZEROUPPER

// func onesAVX512(b []byte) int64
TEXT ·onesAVX512(SB), NOSPLIT, $0-32
	MOVQ  b_base+0(FP), SI
	MOVQ  b_len+8(FP), CX
	VPXOR Y0, Y0, Y0

loop:
	VPOPCNTQ (SI), Z1
	VPOPCNTQ 64(SI), Z2
	VPOPCNTQ 128(SI), Z3
	VPOPCNTQ 192(SI), Z4
	VPADDQ   Z2, Z1, Z1
	VPADDQ   Z4, Z3, Z3
	VPADDQ   Z3, Z1, Z1
	VPADDQ   Z1, Z0, Z0
	ADDQ     $256, SI
	SUBQ     $256, CX
	JNZ      loop

	VEXTRACTI64X4 $1, Z0, Y1
	VPADDQ        Y1, Y0, Y0
	SUM
	MOVQ          AX, ret+24(FP)
	RET

// The ones in each number from 0 to 15.
DATA nibbles<>+0(SB)/8, $0x0302020102010100
DATA nibbles<>+8(SB)/8, $0x0403030203020201
GLOBL nibbles<>(SB), RODATA|NOPTR, $16

// TALLY looks up both halves of 32 bytes in the table Y4, and adds their ones to the bytes of Y3.
#define TALLY(at) \
	VMOVDQU at(SI), Y1; \
	VPSRLW  $4, Y1, Y2; \
	VPAND   Y5, Y1, Y1; \
	VPAND   Y5, Y2, Y2; \
	VPSHUFB Y1, Y4, Y1; \
	VPSHUFB Y2, Y4, Y2; \
	VPADDB  Y2, Y1, Y1; \
	VPADDB  Y1, Y3, Y3

// func onesAVX2(b []byte) int64
TEXT ·onesAVX2(SB), NOSPLIT, $0-32
	MOVQ           b_base+0(FP), SI
	MOVQ           b_len+8(FP), CX
	VBROADCASTI128 nibbles<>(SB), Y4
	MOVQ           $15, AX
	VMOVQ          AX, X5
	VPBROADCASTB   X5, Y5
	VPXOR          Y0, Y0, Y0
	VPXOR          Y6, Y6, Y6

loop:
	VPXOR   Y3, Y3, Y3
	TALLY(0)
	TALLY(32)
	TALLY(64)
	TALLY(96)
	TALLY(128)
	TALLY(160)
	TALLY(192)
	TALLY(224)
	VPSADBW Y6, Y3, Y3 // sums each eight bytes
	VPADDQ  Y3, Y0, Y0
	ADDQ    $256, SI
	SUBQ    $256, CX
	JNZ     loop

	SUM
	MOVQ AX, ret+24(FP)
	RET
