from ._core.compiler import jit as jit
from ._core.progress import show_progress as show_progress
from ._core.threads import thread_map as thread_map
from .datasets import read_dataset as read_dataset
from .dictionary import (
    ADLSVM as ADLSVM,
    DPL as DPL,
    TADL as TADL,
    RidgeLDA as RidgeLDA,
    SparLow as SparLow,
)
from .errors import InputError as InputError, TooLargeError as TooLargeError
from .features import (
    HOG as HOG,
    LBP as LBP,
    Embed as Embed,
    Equalize as Equalize,
    PatchFeatures as PatchFeatures,
    RegionCovariance as RegionCovariance,
    Resize as Resize,
    VolterraFeatures as VolterraFeatures,
)
from .geometry import (
    spd_exp as spd_exp,
    spd_kernel as spd_kernel,
    spd_log as spd_log,
    spd_mean as spd_mean,
    tangent_vectors as tangent_vectors,
)
from .models import load_model as load_model, save_model as save_model
from .multikernel import (
    MKLSVM as MKLSVM,
    RMKLRFE as RMKLRFE,
    KernelEnsembleSVM as KernelEnsembleSVM,
    KernelRFE as KernelRFE,
    SingleKernelSVM as SingleKernelSVM,
    SPDProjection as SPDProjection,
)
from .sets import (
    AHISD as AHISD,
    CDL as CDL,
    CHISD as CHISD,
    DARG as DARG,
    DCC as DCC,
    DSRID as DSRID,
    HERML as HERML,
    MDA as MDA,
    MMD as MMD,
    RNP as RNP,
    RSR as RSR,
    SANP as SANP,
    NearestSets as NearestSets,
    SetDistances as SetDistances,
    SetFusion as SetFusion,
    SetMatch as SetMatch,
    match_sets as match_sets,
    reuse_distances as reuse_distances,
    set_distances as set_distances,
)
from .solvers.kmeans import kmeans as kmeans
from .sparse import (
    SRC as SRC,
    NearestNeighbor as NearestNeighbor,
    NearestSubspace as NearestSubspace,
    VolterraSRC as VolterraSRC,
    sparse_encode as sparse_encode,
)
from .studies import compare as compare, run_study as run_study
from .transfer import (
    GSC as GSC,
    KATSC as KATSC,
    SC as SC,
    TSC as TSC,
    DomainPropagation as DomainPropagation,
    SphericalPCA as SphericalPCA,
    learn_dictionary as learn_dictionary,
)

__version__: str
