package symbols

import (
	"bytes"
	"debug/elf"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"
)

const maxInstructionBytes = 15

// instruction is in the syntax of Go's assembler, which is much the same on all processors and has the result last.
type instruction struct {
	address  uint64
	name     string
	operands []string
	next     []uint64 // the one that follows, and then a jump's or a call's target; none for a return or an unknown instruction
	effect
}

func (o *object) instructionAt(address uint64) *instruction {
	if i := o.instructions[address]; i != nil {
		return i
	}
	var code [maxInstructionBytes]byte
	length := 0
	for _, segment := range o.code.Progs {
		if segment.Type == elf.PT_LOAD && address-segment.Vaddr < segment.Filesz {
			length, _ = segment.ReadAt(code[:], int64(address-segment.Vaddr)) // the code may end sooner
		}
	}
	o.instructions[address] = decode(o.code.Machine, code[:length], address)
	return o.instructions[address]
}

var branches = regexp.MustCompile(`^(J[A-Z]+|CALL|B[A-Z][A-Z]|[CT]BN?ZW?)( |$)`)

// This begins each function of a hardened build, and x86asm does not know it.
var endbr64 = []byte{0xF3, 0x0F, 0x1E, 0xFA}

func decode(machine elf.Machine, code []byte, address uint64) *instruction {
	var text string
	var next []uint64
	if machine == elf.EM_X86_64 && bytes.HasPrefix(code, endbr64) {
		text, next = "NOP", []uint64{address + uint64(len(endbr64))}
	} else if machine == elf.EM_X86_64 {
		if i, err := x86asm.Decode(code, 64); err == nil {
			text, next = x86asm.GoSyntax(i, address, nil), []uint64{address + uint64(i.Len)}
			if offset, jumps := i.Args[0].(x86asm.Rel); jumps {
				next = append(next, next[0]+uint64(offset))
			}
		}
	} else if i, err := arm64asm.Decode(code); err == nil && machine == elf.EM_AARCH64 {
		text, next = arm64asm.GoSyntax(i, address, nil, nil), []uint64{address + 4}
		for _, operand := range i.Args {
			if offset, isRelative := operand.(arm64asm.PCRel); isRelative && branches.MatchString(text) {
				next = append(next, address+uint64(offset))
			}
		}
	}
	// A locked change of the stack is how compilers write a fence.
	if strings.HasPrefix(text, "LOCK OR") && strings.HasSuffix(text, "(SP)") {
		text = "MFENCE"
	}
	name, operands, _ := strings.Cut(strings.TrimPrefix(text, "LOCK "), " ")
	switch name {
	case "RET":
		next = nil
	case "JMP":
		next = next[1:]
	case "REP;": // a loop of its own
		next = append(next, address)
	}
	i := &instruction{address: address, name: name, operands: strings.Split(operands, ", "), next: next}
	i.effect = effectOf(i)
	return i
}

// FollowsSystemCall says whether the address is where the kernel returns from one.
func (r *Resolver) FollowsSystemCall(a Address) bool {
	o := r.object(a.File)
	if o == nil {
		return false
	}
	defer ignorePanic()
	address, loaded := o.virtualAddress(a.Offset)
	return loaded && (o.instructionAt(address-2).name == "SYSCALL" || o.instructionAt(address-4).name == "SVC")
}

// effect is how an instruction moves values between places, which are registers and the operands that name memory.
type effect struct {
	to, from  []string
	addresses []string // the registers that say which memory it touches
	steps     bool     // it also moves those along
	stores    bool     // beyond the stack
	computes  bool     // it multiplies, divides or has a floating-point result
	isPlain   bool     // it does nothing but this
}

var (
	// Instructions by what becomes of their last operand.
	leavesIt   = regexp.MustCompile(`^(F?CMP[BWLQSDE]*|TEST.|TSTW?|V?U?COMIS.|NOO?P.?|.FENCE|DMB|CDQE)$`)
	replacesIt = regexp.MustCompile(`^([FV]?MOV[A-Z_]*|LEA.|LDAR.?|SET[A-Z]+|CSETW?|SXT[A-Z]+|ADRP|CVT[A-Z2]+|[SU]CVTF[A-Z]+)$`)
	changesIt  = regexp.MustCompile(`^(ADD|SUB|AND|X?OR|ORR|EOR|SH[LR]|SAR|LS[LR])[BWLQ]?$`)
	// These change it although they have two other operands.
	accumulates = regexp.MustCompile(`^V(FN?M(ADD|SUB)|F?ML[AS]|PDP)`)

	stepsAlong    = regexp.MustCompile(`^REP;|\.[PW]$`)
	multiplies    = regexp.MustCompile(`MUL|DIV|^M(ADD|SUB)`)
	savesRegister = regexp.MustCompile(`^(PUSH.?|POP.?|LEAVE|RET)$`)
	register      = regexp.MustCompile(`\b([A-D][XL]|[SD]I|[SB]P|RSP|[RXFV]\d+)`)
	floating      = regexp.MustCompile(`^[XFV]\d`)
	stackSlot     = regexp.MustCompile(`^[-\w]*\((BP|R?SP)\)$`)

	// What code that is not followed, and the processor's clock, may leave a new value in.
	results = []string{"AX", "DX", "X0", "R0", "F0"}
)

func effectOf(i *instruction) (e effect) {
	switch {
	case i.leavesFile(), strings.HasPrefix(i.name, "RDTSC"):
		return effect{to: results}
	case i.name == "CALL", savesRegister.MatchString(i.name), i.name == "":
		return effect{}
	case branches.MatchString(i.name) && (len(i.next) > 1 || i.name == "JMP"), strings.Contains(i.name, "NOP"):
		return effect{isPlain: true}
	}
	last := len(i.operands) - 1
	result, inputs := i.operands[last], i.operands[:last]
	for _, operand := range i.operands {
		if strings.Contains(operand, "(") && !strings.HasPrefix(i.name, "LEA") {
			e.addresses = append(e.addresses, register.FindAllString(operand, -1)...)
		}
	}
	e.steps = stepsAlong.MatchString(i.name) && !slices.Contains(e.addresses, "RSP")
	if leavesIt.MatchString(i.name) || result == "SP" || result == "RSP" {
		e.isPlain = true
		return e
	}
	if last == 0 && multiplies.MatchString(i.name) { // x86 leaves these operands unsaid
		return effect{to: []string{"AX", "DX"}, from: append(placesIn(result), "AX"), addresses: e.addresses, computes: true}
	}
	replaces := replacesIt.MatchString(i.name)
	switch {
	case strings.Contains(i.name, "XOR") && len(inputs) == 1 && inputs[0] == result: // which makes it 0
		inputs = nil
	case !replaces && len(inputs) < 2, accumulates.MatchString(i.name):
		inputs = i.operands
	}
	for _, operand := range inputs {
		e.from = append(e.from, placesIn(operand)...)
	}
	e.to = placesIn(result)[:1]
	e.stores = strings.Contains(result, "(") && !stackSlot.MatchString(result)
	e.computes = floating.MatchString(result) || multiplies.MatchString(i.name)
	e.isPlain = replaces || changesIt.MatchString(i.name)
	return e
}

// leavesFile says whether it jumps or calls through a pointer, as into another library.
func (i *instruction) leavesFile() bool {
	return i.name == "JMP" && len(i.next) == 0 || i.name == "CALL" && len(i.next) == 1
}

// depthChange is 1 for a call within the file, and -1 for a return from it or a jump that another library returns from.
func (i *instruction) depthChange() int {
	switch {
	case i.name == "CALL" && !i.leavesFile():
		return 1
	case i.name == "RET", i.name == "JMP" && i.leavesFile():
		return -1
	}
	return 0
}

// placesIn returns the register or the address that an operand is, and then the registers in it.
func placesIn(operand string) []string {
	if len(operand) == 2 && operand[1] == 'L' { // the low byte of AX and so on
		operand = operand[:1] + "X"
	}
	return append([]string{operand}, register.FindAllString(operand, -1)...)
}
