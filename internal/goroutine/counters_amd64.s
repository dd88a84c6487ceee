#include "go_asm.h"
#include "textflag.h"

// func raise(c *Counters, which int)
TEXT ·raise(SB), NOSPLIT, $0-16
	MOVQ  (TLS), CX
	MOVQ  $0x9e3779b97f4a7c15, BX
	IMULQ CX, BX
	SHRQ  $(64-const_slotBits), BX
	IMULQ $slot__size, BX
	ADDQ  c+0(FP), BX
	MOVQ  which+8(FP), DX
	MOVQ  slot_owner(BX), AX
	CMPQ  AX, CX
	JNE   stranger
	INCQ  slot_own(BX)(DX*8)
	RET

stranger:
	LOCK
	INCQ  slot_shared(BX)(DX*8)
	TESTQ AX, AX
	JNE   done
	LOCK
	CMPXCHGQ CX, slot_owner(BX)

done:
	RET
