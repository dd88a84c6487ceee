#include "textflag.h"

// The assembler has no name for PREFETCHW (AX).
#define PREFETCHW_AX BYTE $0x0f; BYTE $0x0d; BYTE $0x08

// func forWrite(p unsafe.Pointer, size uintptr)
TEXT ·forWrite(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ size+8(FP), BX
	LEAQ -1(AX)(BX*1), BX

	// The last byte is asked for apart, so that the branch does not depend on alignment.
line:
	PREFETCHW_AX
	ADDQ $64, AX
	CMPQ AX, BX
	JLS  line
	MOVQ BX, AX
	PREFETCHW_AX
	RET
