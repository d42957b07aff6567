"""Public files and folders that can be fetched, each pinned to a commit and a checksum."""

from dataclasses import dataclass

SERVER = "https://raw.githubusercontent.com"
ARCHIVE_SERVER = "https://codeload.github.com"
_NO_LICENCE = "no licence stated, so the authors' terms apply"


@dataclass(frozen=True)
class Download:
    """A file in a GitHub repository."""

    repository: str
    commit: str
    path: str
    sha256: str
    megabytes: float
    terms: str = _NO_LICENCE

    def url(self, server: str = SERVER) -> str:
        """Return the file's address on GitHub, or on a mirror with the same layout."""
        return f"{server.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"


@dataclass(frozen=True)
class Archive:
    """The files in a repository's ``folder`` whose paths within it match ``pattern``.

    GitHub does not keep an archive's bytes the same, so ``sha256`` is that of the chosen files'
    names and contents. ``megabytes`` is about the size of the whole archive.
    """

    repository: str
    commit: str
    folder: str
    pattern: str
    sha256: str
    megabytes: float
    terms: str = _NO_LICENCE

    def url(self, server: str = SERVER) -> str:
        """Return the archive's address on GitHub, or on a mirror with the same layout."""
        host = ARCHIVE_SERVER if server.rstrip("/") == SERVER else server.rstrip("/")
        return f"{host}/{self.repository}/tar.gz/{self.commit}"


_JDA = ("AngryCarrot/JDA", "12167daf32b01a07b85fdfa3db57a42b3be7eefe")

# The keys are paths under the data folder.
DOWNLOADS = {
    "sets/demo-ETH.mat": Download(
        "GitWR/MMML",
        "054bddc65c8aa7dad18dadf34328780a1e37bddb",
        "demo-ETH.mat",
        "a7466514e40d7775984255741c082a70569c0a81fa0ed2be095222376ca285bb",
        2.1,
    ),
    "faces/ORL_32x32.mat": Download(
        "panji530/Deep-subspace-clustering-networks",
        "4aa83542b8832c2b4586a53aee2c351bc8faf5c0",
        "Data/ORL_32x32.mat",
        "c30cb53be2cab2da293eaeb35c1a7c16cad513fa14d0400ad5ed51f03e1ce7c8",
        0.4,
    ),
    "faces/YaleB_32x32.mat": Download(
        "coekgit/WGE_LRP",
        "56c7be95edb3879e43431a6c2dacd4e12cec34cf",
        "YaleB_32x32.mat",
        "3fbbda4eb781b9bb28025189677b6727706e114eb0215bbfd718f1f4fcb54b99",
        2.2,
    ),
    "transfer/MSRC_vs_VOC.mat": Download(
        "lqc3990/ObjectRecognitionAlgorithmsBasedOnTransferLearningAndGAN",
        "a9c8cfdf498fd8cfb78348a3d7890693e69d3c88",
        "data/MSRC_vs_VOC.mat",
        "894d241f15d1b10e847ec23e32cfa98c20bac01ad2d3b0767983923d8a7dfd81",
        1.2,
    ),
    "transfer/USPS_vs_MNIST.mat": Download(
        *_JDA,
        "data/USPS_vs_MNIST.mat",
        "77d2df99e2aab8a722c8d4ff7c93a92d8b29d409a065f12e972168d1089e2971",
        3.3,
    ),
    "transfer/COIL_1.mat": Download(
        *_JDA,
        "data/COIL_1.mat",
        "5001c5bcef8d95217d66a08bdccbcaae2bc8cd3142540ed4ec38ca0796342534",
        3.0,
    ),
    "transfer/amazon_SURF_L10.mat": Download(
        *_JDA,
        "data/amazon_SURF_L10.mat",
        "df32548b994e18d364c99e1f317e1fae100597259f0423a41b90f4f68187bb1f",
        0.1,
    ),
    "transfer/Caltech10_SURF_L10.mat": Download(
        *_JDA,
        "data/Caltech10_SURF_L10.mat",
        "4f9334c8ced489d5054de97a5fd51a61f017f3bcd1f38c9a85c6d78cb9d7bda5",
        0.2,
    ),
    "transfer/dslr_SURF_L10.mat": Download(
        *_JDA,
        "data/dslr_SURF_L10.mat",
        "44d673c68e1d07b837893aa74dba3b986e4a6cc3fd66f0dd357683bdef059216",
        0.1,
    ),
    "transfer/webcam_SURF_L10.mat": Download(
        *_JDA,
        "data/webcam_SURF_L10.mat",
        "a6a9c78b4b7181dfbb58bcfd351d4ebd737f171c31247b8884948aa156d3f700",
        0.1,
    ),
}

ETH80 = Archive(
    "chenchkx/ETH-80",
    "9243466b9ca5f15765c88fdaf17c4f10c15a8574",
    "",
    r"\d+/\d+/[\w-]+\.png",
    "dced990502c25aae442eed50ce9390d1d726c52488892cffc162d9c2ecc6ecd0",
    320,
)
VIRUS = Archive(
    "chenchkx/Virus",
    "734da88650edbd862b1dc9b4b6d588051212eb7e",
    "",
    r"\d+/\d+/\d+\.png",
    "afc2c89c5e55671cb332ffe1793de9b8ff6aeefc83e00ffc38ed2144340b917a",
    2,
)
UTD_MHAD = Archive(
    "woo-chia-wei/kinect-sequence-classification",
    "65e9b13950d7971c8d1e49e960f6796bd0dc9257",
    "data/Depth/",
    r"\w+\.mat",
    "e9013d13bd388cd22baf68ac44b21958584c437f195c04bd797c42971ddcbe7c",
    170,
)
UCF11 = Archive(
    "Aniket1998/youtube-action",
    "54a5bc36fad0e14e76f0fc19635f0daa3bf8bd7d",
    "raw/",
    r"\w+/\w+/\w+\.avi",
    "02fd8c6379a50d00bb5dbd29d1b6a41b7afa66036c3f3257082e6c9c2a9a6268",
    130,
    "for non-commercial research",
)
SCENE15 = Archive(
    "lionelmessi6410/Scene-Recognition-with-Bag-of-Words",
    "1bbc11cd060f792b54b86baa8a5f7483133b9f2c",
    "data/",
    r"\w+/\w+/\w+\.jpg",
    "e0b53ea196d2f2bb148e99d66e67410982824415153e2f9211461a16c0d794fa",
    110,
)
BRODATZ = Archive(
    "siilas/brodatz-matlab",
    "c35459237386635113b62caa91aa6222fb661980",
    "brodatz-textures/",
    r"D\d+\.gif",
    "69c8558f296c53546758e71282264af79ca6bae0e0d5090199506a8cdc98f179",
    38,
    "plates of a copyrighted book; no licence stated",
)
# The four files of over 4 MiB are left out: the copy that was checked lacked them.
WEATHER = Archive(
    "haileyesus34/image-classification-using-RandomForest",
    "41f3be001b78af6b1d17d317c8eedb6820a63b31",
    "data/",
    r"\w+/\w+/(?!(rain137|sunrise7|sunrise16|sunrise23)\.)\w+\.jpe?g",
    "9d5b57b568ad4edf5e10bd9025db7f920547a2b17e5528e98276346d663b2e40",
    100,
)
CAR_LOGOS = Archive(
    "xinyuexy/Vehicle-Logo-Recognition",
    "50888cf153c576b24bc857db237866d15614b20c",
    "logo template/",
    r"\w+/\d+\.jpg",
    "0af2aa81585369f6dfd6ec818005aecffdcc4930bad0c999356ca339838b2801",
    3,
)
