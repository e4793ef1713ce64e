"""The words that edits draw on: valid in some release, nearly valid, or special to torchgen."""


def _words(text: str) -> list[str]:
    return text.split()


def _phrases(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split(";")]


BASE_TYPES = _words("""
    Tensor Tensor Tensor int int float bool str Scalar SymInt SymInt SymBool ScalarType Layout
    Device DeviceIndex MemoryFormat QScheme Storage Stream Generator Dimname DimVector GraphModule
    ConstQuantizerPtr __torch__.torch.classes.glow.Params
""")
WRONG_TYPES = _words("""
    tensor Int double long int64_t string SymFloat complex Any TensorList IntArrayRef Dict(str,int)
    (int,int) Optional[int] List[int] TensorOptions __torch__.torch.classes. void None t
""")
TYPE_SUFFIXES = _words("? ? ? [] [] [] []? []? ?[] ?[]? [1] [2] [2] [3] [2]? [4] [5] [][] [2][]")
ODD_SUFFIXES = _words("?? [0] [02] [-1] [n] [ ] ! [][2] []?[] ?[2] [99] [2][2] [٢]")
ANNOTATIONS = _phrases("a; a; a!; a!; b; b!; c!; z!; a -> *; a! -> *; a|b; a -> b; a! -> a|b")
ODD_ANNOTATIONS = _phrases("""
    *; A; a1; aa!; !; !a; a!!; a|b!; a|b|c; a|b -> c; a|b -> c|d; a|b -> *; a->*; a -> ; a -> b|c|d
""")
DEFAULTS = _phrases(r"""
    None; None; None; True; False; true; none; 0; 1; -1; 0.5; 1e-05; 1.; inf; []; []; [0]; [0,1];
    [1,1,1]; [0, 1]; [True,False]; [[0]]; [None]; [; ]; {}; (); ""; ''; "glow"; 'glow'; 'a b';
    'a, b'; 'a=b'; 'a\'b'; 'a\'; 'a"b'; '; "a; glow; Mean; long; float; contiguous_format;
    preserve_format; strided; cpu; self; 1 + 1; at::kLong; 0x10; 007; ²; 'é'; $x; {0};
""")
ARGUMENT_NAMES = _words("""
    self self self out out input other result dtype layout device pin_memory memory_format
    memory_format options requires_grad generator dim size names grad grad_output grad_input
    dropout dropout_p from class default int lambda new this base mutated_view reapply_views
    inverse_return_mode dispatchKeySet ks out0 self_out _scratch_space _scratch_ indices values
    SELF Dim X _ 2d a-b a.b é at::x possibly_redundant_memory_format precompute op alpha
""")
ARGUMENTS = _phrases("""
    Tensor glow; Tensor? glow=None; Tensor[] glow; Tensor?[] glow; Tensor(z!) glow; Tensor(a!) glow;
    Tensor(z!)? glow; Tensor(z!)[] glow; Tensor(a) glow; Tensor(z) glow; Tensor self; Scalar self;
    Scalar glow=1; Scalar? glow=None; Scalar[] glow; int glow; int[2] glow=1; int[] glow=[];
    int[]? glow=None; SymInt glow; SymInt[] glow; SymInt? glow=None; SymInt[]? glow=None;
    bool[3] glow; bool[] glow; float[]? glow=None; float glow=0.5; str glow='a'; str? glow=None;
    Generator? generator=None; ScalarType? dtype=None; ScalarType dtype; Layout? layout=None;
    Device? device=None; bool? pin_memory=None; bool requires_grad=False; float dropout_p;
    MemoryFormat? memory_format=None; MemoryFormat memory_format=contiguous_format; int options;
    Dimname[]? names; *
""")
TENSOR_OPTIONS = ["ScalarType dtype", "Layout layout", "Device device", "bool pin_memory"]
RETURNS = _phrases("""
    Tensor; Tensor; Tensor; Tensor[]; Tensor?; Tensor(a); Tensor(a)[]; Tensor(a!); Tensor(b!);
    Tensor(a!)[]; Tensor glow; Tensor self; int; SymInt; bool; float; Scalar; int[]; str; ScalarType
""")
OPERATOR_NAMES = _words("""
    glow glow glow_ _glow Glow new_glow glow_like glow_rand glow_dropout glow_backward glow_forward
    dropout_backward _foreach_glow glow_copy glow_scatter glow_inverse glow_symint glow_outf
    __glow__ __iglow__ __and__ __iand__ __ipow__ __glow_x__ _ __ _functional glow/x glöw 光 2glow
    view view_copy narrow narrow_copy as_strided alias detach detach_ expand split chunk unbind
    reshape select contiguous lift lift_fresh resize_ resize_as_ set_ copy_ data set_data is_leaf
    output_nr _version requires_grad_ retain_grad _backward _fw_primal _make_dual record_stream
    equal allclose _assert_async _local_scalar_dense _cummax_helper qscheme size stride item
    bernoulli normal cumsum addmm convolution sort index to empty zeros_like _unsafe_view _values
    _cudnn_init_dropout_state _cudnn_rnn _embedding_bag _foreach_copy _nested_get_values
""")
NAME_PREFIXES = _words("_ new_ _foreach_ rand_ sym_ aten:: aten:: glow:: quantized:: a::b:: ::")
NAME_SUFFIXES = _words("""
    _ _ __ _copy _copy _copy_ _functional _functional_ _out _like _scatter _inverse _backward
    _forward _symint _dropout 2
""")
OVERLOADS = _phrases("""
    ; ; out; out; Tensor; Scalar; glow; glow_out; functional; p; default; names; a.b; 1; a b; rand;
    grad_input; source_Tensor; from; é; out_
""")

DISPATCH_KEYS = _words("""
    CPU CPU CUDA CUDA MPS XPU MTIA Meta Meta SparseCPU SparseCUDA SparseMeta SparseMPS SparseXPU
    SparseCsrCPU SparseCsrCUDA SparseCsrMeta SparseCsrMPS SparseCsrXPU QuantizedCPU QuantizedCUDA
    QuantizedMeta QuantizedXPU MkldnnCPU NestedTensorCPU NestedTensorCUDA NestedTensorMeta
    NestedTensorHPU NestedTensorXPU ZeroTensor
""")
COMPOSITE_KEYS = _words("""
    CompositeImplicitAutograd CompositeExplicitAutograd CompositeExplicitAutogradNonFunctional
    CompositeImplicitAutogradNestedTensor
""")
WRONG_DISPATCH_KEYS = _words("""
    cpu Cuda XLA HIP Lazy PrivateUse1 Autograd AutogradCPU Sparse CatchAll Undefined Math
    DefaultBackend Functionalize Vulkan ORT MAIA __line__ 1 null on CPU, ''
""")
KERNELS = _words("""
    glow glow_cpu glow_symint glow_symint_out view_copy_symint at::glow at::native::glow ns::glow
    ns::glow other::glow a::b::glow a::b::c::glow a::b::c::d::glow ::glow glow:: glow<float> ''
""")
TAGS = _words("""
    core pointwise inplace_view inplace_view view_copy view_copy generated generated out inplace
    nondeterministic_seeded nondeterministic_bitwise dynamic_output_shape data_dependent_output
    pt2_compliant_tag needs_fixed_stride_order maybe_aliasing_or_mutating reduction out_variant
    cudagraph_unsafe Core glow
""")
PRECOMPUTED = _phrases("""
    dim -> int dim; dim -> int dim_a, int dim_b; dim -> int a,int b; dim -> int DIM; dim -> dim;
    int dim -> int glow; glow -> int shimmer; self -> Tensor glow; dim -> int a -> int b; int glow;
    dim->int a; int a, bool b; int a,int b; int N; int _; Tensor glow; Tensor? glow; int[] glow;
    SymInt glow; str glow; Scalar glow; Tensor[] glow; Tensor(a!) glow; int glow=1; GraphModule g;
    kernel_size -> int kH, int kW; out -> int glow; 1; null; [a]; a: b; ''
""")
UFUNC_KEYS = _words("""
    Generic Generic ScalarOnly ScalarOnly CPUScalar CPUVector CUDAFunctor CUDAFunctorOnSelf
    CUDAFunctorOnOther CPU generic 1
""")
UFUNC_LOOPS = _phrases("""
    add (AllAndComplex); add (Bool); add (Float, Half); add (Floating, BFloat16); glow (All);
    add (Integral, Complex); add (Float8_e5m2); add (Float8_e8m0fnu); add (Float8_e4m3fnuz);
    add (float); add (Float,Half); add (); add; add Float; add (Float; add(Float); add  (Float);
    'add '; 1; [add]
""")

BOOLEANS = _words("True True True False False true false yes no On off TRUE")
ODD_VALUES = _phrases("""
    ; null; ~; ''; ' '; 0; 1; 1.5; 0x1F; 1_000; 1:30; 2020-01-01; 2020-13-45; y; n; no; True; False;
    'True'; tRUE; None; []; {}; [glow]; [1]; [[a]]; [null]; {a: b}; [{a: b}]; glow; a, b; =; <<;
    !!str 1; !!bool yes; !!int x; !!set {a}; !!binary aGk=; !glow a; .inf
""")
# Plausible values for the keys that need no knowledge of the entry.
KEY_VALUES = {
    "variants": _phrases("""
        method; method; function; function, method; function, method; method, function;
        method, method; function,method; methods; [function, method]; function, ; function method
    """),
    "device_check": _words("NoCheck NoCheck ExactSame nocheck Exact"),
    "python_module": _words("nn nn fft linalg nested sparse special torch glow"),
    "category_override": _words("factory factory new like dummy glow"),
    "structured_inherits": _words("TensorIteratorBase TensorIterator at::TensorIteratorBase glow"),
    "device_guard": BOOLEANS,
    "structured": BOOLEANS,
    "manual_cpp_binding": BOOLEANS,
    "manual_kernel_registration": BOOLEANS,
    "use_const_ref_for_mutable_tensors": BOOLEANS,
}
KEYS = [
    *KEY_VALUES,
    *_words("""
        func dispatch tags autogen structured_delegate precomputed ufunc_inner_loop
        cpp_no_default_args
    """),
]
UNKNOWN_KEYS = _words("variant Dispatch tag name use_c10_dispatcher __line__ CPU 1 null yes")
TYPO_CHARACTERS = "aeinrstT_0129   ,,..(())[]!?*=->::|'\"#&{}%@`\\/;$\té\u00a0"
