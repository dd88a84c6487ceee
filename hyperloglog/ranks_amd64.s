#include "textflag.h"

// This order of bytes gives each three, which are four registers, 32 bits of their own.
DATA spread<>+0(SB)/8, $0x8005040380020100
DATA spread<>+8(SB)/8, $0x800b0a0980080706
GLOBL spread<>(SB), RODATA|NOPTR, $16

// func mergeAVX2(into, dense []byte)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-48
	MOVQ           into_base+0(FP), DI
	MOVQ           into_len+8(FP), CX
	MOVQ           dense_base+24(FP), SI
	VBROADCASTI128 spread<>(SB), Y4
	MOVQ           $63, AX
	VMOVQ          AX, X5
	VPBROADCASTD   X5, Y5                // a mask for each of the four bytes
	VPSLLD         $8, Y5, Y6
	VPSLLD         $16, Y5, Y7
	VPSLLD         $24, Y5, Y8

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 12(SI), Y0, Y0
	VPSHUFB     Y4, Y0, Y0
	VPSLLD      $2, Y0, Y1
	VPSLLD      $4, Y0, Y2
	VPSLLD      $6, Y0, Y3
	VPAND       Y5, Y0, Y0
	VPAND       Y6, Y1, Y1
	VPAND       Y7, Y2, Y2
	VPAND       Y8, Y3, Y3
	VPOR        Y1, Y0, Y0
	VPOR        Y3, Y2, Y2
	VPOR        Y2, Y0, Y0
	VPMAXUB     (DI), Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $24, SI
	ADDQ        $32, DI
	SUBQ        $32, CX
	JNZ         loop

	VZEROUPPER
	RET

// This order of bytes undoes spread.
DATA gather<>+0(SB)/8, $0x0908060504020100
DATA gather<>+8(SB)/8, $0x808080800e0d0c0a
GLOBL gather<>(SB), RODATA|NOPTR, $16

// func packAVX2(dense, from []byte)
TEXT ·packAVX2(SB), NOSPLIT, $0-48
	MOVQ           dense_base+0(FP), DI
	MOVQ           from_base+24(FP), SI
	MOVQ           from_len+32(FP), CX
	VBROADCASTI128 gather<>(SB), Y4
	MOVQ           $0x4001, AX           // multiplying by 1 and 64, and adding, joins two registers
	VMOVQ          AX, X5
	VPBROADCASTW   X5, Y5
	MOVQ           $0x10000001, AX       // and by 1 and 4096, two such pairs
	VMOVQ          AX, X6
	VPBROADCASTD   X6, Y6

loop:
	VMOVDQU      (SI), Y0
	VPMADDUBSW   Y5, Y0, Y0
	VPMADDWD     Y6, Y0, Y0
	VPSHUFB      Y4, Y0, Y0
	VMOVDQU      X0, (DI)
	VEXTRACTI128 $1, Y0, 12(DI)
	ADDQ         $32, SI
	ADDQ         $24, DI
	SUBQ         $32, CX
	JNZ          loop

	VZEROUPPER
	RET

// A match compares as -1, so subtracting counts it. No byte of the four tallies passes 128.
#define TALLY(at, tally) \
	VPCMPEQB at(SI), Y4, Y5; \
	VPSUBB   Y5, tally, tally

// func countAVX2(r *ranks, rank int) int
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ         r+0(FP), SI
	MOVQ         rank+8(FP), AX
	VMOVQ        AX, X4
	VPBROADCASTB X4, Y4
	VPXOR        Y0, Y0, Y0
	VPXOR        Y1, Y1, Y1
	VPXOR        Y2, Y2, Y2
	VPXOR        Y3, Y3, Y3
	MOVQ         $128, CX

loop:
	TALLY(0, Y0)
	TALLY(32, Y1)
	TALLY(64, Y2)
	TALLY(96, Y3)
	ADDQ $128, SI
	DECQ CX
	JNZ  loop

	VPXOR        Y4, Y4, Y4
	VPSADBW      Y4, Y0, Y0 // sums each eight bytes
	VPSADBW      Y4, Y1, Y1
	VPSADBW      Y4, Y2, Y2
	VPSADBW      Y4, Y3, Y3
	VPADDQ       Y1, Y0, Y0
	VPADDQ       Y3, Y2, Y2
	VPADDQ       Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDQ       X1, X0, X0
	VPSRLDQ      $8, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, AX
	VZEROUPPER
	MOVQ         AX, ret+16(FP)
	RET
