#include "go_asm.h"
#include "textflag.h"

#define APPLY(at) \
	VMOVDQU at(BX)(AX*1), Y0;     \
	VPAND   Y4, Y0, Y1;           \
	VPAND   Y6, Y0, Y0;           \
	VPXOR   Y5, Y1, Y1;           \
	VPXOR   Y7, Y0, Y0;           \
	VPAND   at(SI)(AX*1), Y1, Y1; \
	VPXOR   Y1, Y0, Y0;           \
	VMOVDQU Y0, at(DI)(AX*1)

// func applyAVX2(masks *gate, dst, a, b []byte)
TEXT ·applyAVX2(SB), NOSPLIT, $0-80
	MOVQ         masks+0(FP), AX
	VPBROADCASTQ gate_both(AX), Y4
	VPBROADCASTQ gate_first(AX), Y5
	VPBROADCASTQ gate_second(AX), Y6
	VPBROADCASTQ gate_always(AX), Y7
	MOVQ         dst_base+8(FP), DI
	MOVQ         dst_len+16(FP), CX
	MOVQ         a_base+32(FP), SI
	MOVQ         b_base+56(FP), BX
	XORQ         AX, AX

loop:
	APPLY(0)
	APPLY(32)
	ADDQ $64, AX
	CMPQ AX, CX
	JB   loop

	VZEROUPPER
	RET
