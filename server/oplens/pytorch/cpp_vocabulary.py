"""The C++ types of ATen's kernels."""

from oplens.engine.sources.type_identity import Vocabulary

ATEN_TYPES = Vocabulary(
    classes=frozenset(
        """ArrayRef BFloat16 Device DeviceType Dimname Generator Half IListRef Layout List
        MemoryFormat OptionalArrayRef OptionalScalarRef OptionalTensorRef QScheme Scalar ScalarType
        Storage Stream SymBool SymFloat SymInt Tensor TensorBase TensorOptions""".split()  # noqa: SIM905
    ),
    aliases={
        "DeviceIndex": "int8_t",
        "DimnameList": "ArrayRef<Dimname>",
        "IOptTensorListRef": "IListRef<OptionalTensorRef>",
        "ITensorListRef": "IListRef<Tensor>",
        "IntArrayRef": "ArrayRef<int64_t>",
        "IntList": "ArrayRef<int64_t>",
        "OptionalIntArrayRef": "OptionalArrayRef<int64_t>",
        "OptionalSymIntArrayRef": "OptionalArrayRef<SymInt>",
        "SymIntArrayRef": "ArrayRef<SymInt>",
        "TensorList": "ArrayRef<Tensor>",
    },
)
