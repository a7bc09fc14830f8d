//go:build !purego

#include "textflag.h"

#define SIGNS Y15

#define ARGUMENTS MOVQ into+0(FP), DI; MOVQ from+8(FP), SI; MOVQ n+16(FP), CX

// COMBINE runs STEP, which leaves in Y0 what it makes of Y0 and Y1, over the CX bytes at DI and SI.
#define COMBINE(STEP) \
	XORQ AX, AX; \
next: \
	VMOVDQU (DI)(AX*1), Y0; \
	VMOVDQU (SI)(AX*1), Y1; \
	STEP; \
	VMOVDQU Y0, (DI)(AX*1); \
	ADDQ $32, AX; \
	CMPQ AX, CX; \
	JB next; \
	VZEROUPPER; \
	RET

#define ADD(OP) OP Y1, Y0, Y0

// The instruction returns its second operand for NaN and for two zeros. Both orders, ORed, give Go's NaN and -0.
#define MIN(OP) OP Y1, Y0, Y2; OP Y0, Y1, Y0; VPOR Y2, Y0, Y0

// max(a, b) is -min(-a, -b).
#define MAX(OP) VPXOR SIGNS, Y0, Y0; VPXOR SIGNS, Y1, Y1; MIN(OP); VPXOR SIGNS, Y0, Y0

TEXT ·addFloat32(SB), NOSPLIT, $0-24
	ARGUMENTS
	COMBINE(ADD(VADDPS))

TEXT ·addFloat64(SB), NOSPLIT, $0-24
	ARGUMENTS
	COMBINE(ADD(VADDPD))

TEXT ·addInt32(SB), NOSPLIT, $0-24
	ARGUMENTS
	COMBINE(ADD(VPADDD))

TEXT ·addInt64(SB), NOSPLIT, $0-24
	ARGUMENTS
	COMBINE(ADD(VPADDQ))

TEXT ·minFloat32(SB), NOSPLIT, $0-24
	ARGUMENTS
	COMBINE(MIN(VMINPS))

TEXT ·minFloat64(SB), NOSPLIT, $0-24
	ARGUMENTS
	COMBINE(MIN(VMINPD))

TEXT ·maxFloat32(SB), NOSPLIT, $0-24
	ARGUMENTS
	VPCMPEQD SIGNS, SIGNS, SIGNS
	VPSLLD $31, SIGNS, SIGNS
	COMBINE(MAX(VMINPS))

TEXT ·maxFloat64(SB), NOSPLIT, $0-24
	ARGUMENTS
	VPCMPEQD SIGNS, SIGNS, SIGNS
	VPSLLQ $63, SIGNS, SIGNS
	COMBINE(MAX(VMINPD))

#define CENTER Y14
#define SCALE Y13

TEXT ·classify(SB), NOSPLIT, $0-48
	MOVQ         octaves+0(FP), BX
	VBROADCASTSD center+8(FP), CENTER
	VBROADCASTSD scale+16(FP), SCALE
	MOVQ         buckets+24(FP), DI
	MOVQ         x+32(FP), SI
	MOVQ         n+40(FP), CX
	VPCMPEQD     SIGNS, SIGNS, SIGNS
	VPSLLD       $31, SIGNS, SIGNS
	XORQ         AX, AX

next:
	PREFETCHT0  2048(SI)(AX*8)
	VMOVUPD     (SI)(AX*8), Y0
	VMOVUPD     32(SI)(AX*8), Y1
	VSUBPD      CENTER, Y0, Y0
	VSUBPD      CENTER, Y1, Y1
	VMULPD      SCALE, Y0, Y0
	VMULPD      SCALE, Y1, Y1
	VCVTPD2PSY  Y0, X0
	VCVTPD2PSY  Y1, X1
	VINSERTI128 $1, X1, Y0, Y0

	// The ordered bits, and their octaves.
	VPSRAD     $31, Y0, Y1
	VPOR       SIGNS, Y1, Y1
	VPXOR      Y1, Y0, Y0
	VPSRLD     $23, Y0, Y1
	VPCMPEQD   Y2, Y2, Y2
	VPXOR      Y3, Y3, Y3
	VPGATHERDD Y2, (BX)(Y1*4), Y3

	// A lane's upper half has the fraction and the octave's Buckets, and its lower half the octave's First.
	VPSLLD       $9, Y0, Y0
	VPMULHUW     Y3, Y0, Y0
	VPSLLD       $16, Y3, Y3
	VPADDW       Y3, Y0, Y0
	VPSRLD       $16, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X1, X0, X0
	VMOVDQU      X0, (DI)(AX*2)
	ADDQ         $8, AX
	CMPQ         AX, CX
	JB           next
	VZEROUPPER
	RET
