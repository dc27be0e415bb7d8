"""Each stage beside the fastest library for it, on one core and on Caltech101's own images and encodings."""

from measuring import CALTECH, best_time, record  # isort: skip (it sets the environment that BLAS reads)

import cv2
import faiss
import numpy as np
import vlfeat
from skimage.feature import hog
from sklearn.metrics.pairwise import additive_chi2_kernel, manhattan_distances
from sklearn.svm import SVC

from sorf.classifiers.kernels import Kernel
from sorf.classifiers.multiclass import OneVsOne
from sorf.codebooks.gmm import Gmm
from sorf.codebooks.kmeans import KMeans, kmeans
from sorf.codebooks.orientations import Orientations
from sorf.codebooks.pca import Pca
from sorf.core._vectors.byte_products import nearest
from sorf.core.parallel import one_thread_each
from sorf.core.rows import SparseRows
from sorf.core.training import TrainingFeatures
from sorf.encoders.histograms import LogPolar, Pyramid
from sorf.encoders.residuals import Fisher, Vlad
from sorf.features.dense_sift import DenseSift
from sorf.features.edges import Edges


def row(stage, library, theirs, ours, per=1, repeats=3):
    slow, fast = (1000 * best_time(call, repeats) / per for call in (theirs, ours))
    return [stage, library, f"{slow:,.2f} ms", f"{fast:,.2f} ms", f"{slow / fast:.1f}×"]


def descriptor_rows(images, descriptors, rng):
    yield row(
        "Dense SIFT, an image",
        "VLFeat, flat window",
        lambda: [vlfeat.dense_sift(image, 16, 8).shape for image in images],
        lambda: [DenseSift().describe(image)[1].shape for image in images],
        len(images),
    )
    sample = rng.choice(descriptors, 100_000, replace=False)
    floats, theirs = sample.astype(np.float32), faiss.Kmeans(128, 200, niter=20, max_points_per_centroid=len(sample))
    _, *timing = row("", "faiss", lambda: theirs.train(floats), lambda: kmeans(sample, 200, 20, rng))
    centres = kmeans(sample, 200, 20, rng)
    error = np.square(floats - centres[nearest(sample, centres)]).sum() / theirs.index.search(floats, 1)[0].sum()
    yield [f"k-means, 100,000 × 200; {error:.3f} of faiss's squared error", *timing]
    yield row(
        "Assignment, 100,000 × 200", "faiss", lambda: theirs.index.search(floats, 1), lambda: nearest(sample, centres)
    )


def kernel_rows(words, labels):
    for name, encoder in {"SPM": Pyramid(), "multiple log-polar": LogPolar(grids="multiple")}.items():
        sparse = encoder.encode(words)
        dense, (kernel, gram) = sparse.dense(), Kernel.fit("linear", 1, False, sparse)
        other = dense.copy()  # with itself, BLAS would compute only half
        yield row(
            f"Linear kernel, 2,020², {name}", "dense BLAS", lambda: dense @ other.T, lambda: kernel.against(sparse)
        )

    gram = np.ascontiguousarray(gram / gram.mean())
    doubles = gram.astype(np.float64)
    theirs, ours = SVC(kernel="precomputed").fit(doubles, labels), OneVsOne.fit(doubles, labels, 1.0)
    yield row(
        "SVM prediction, 2,020 images", "scikit-learn", lambda: theirs.predict(doubles), lambda: ours.scores(gram)
    )

    dense = Pyramid().encode(words).dense()[:400]
    sparse, other = SparseRows.from_dense(dense), dense.copy()
    for name, function in {"intersection": manhattan_distances, "chi2": additive_chi2_kernel}.items():
        kernel, _ = Kernel.fit(name, 1, False, sparse)
        yield row(
            f"{name} kernel, 400², SPM", "scikit-learn", lambda: function(dense, other), lambda: kernel.against(sparse)
        )


def phog_row(images):
    def ours():
        return Pyramid(levels=3, weights="equal").encode(Orientations().words(Edges().describe_all(images)))

    def theirs():
        """No library has PHoG. This is its finest level alone, over all pixels and without Canny."""
        return [hog(image, 8, (image.shape[0] // 8, image.shape[1] // 8), (1, 1)) for image in images]

    return row("PHoG, an image", "scikit-image's HOG", theirs, ours, len(images))


def residual_rows(images, rng):
    """RootSIFT at 5 scales and step 4, PCA to 64 dimensions, and 256 words."""
    stage = DenseSift(step=4, scales=5, root=True)
    features = stage.describe_all(images)
    components = Pca(size=64).fit(TrainingFeatures(np.zeros(len(images)), lambda _: iter([features])), rng)
    training = TrainingFeatures(np.zeros(len(images)), lambda _: iter([components.project(features)]))
    axes = 512 * components.axes.dense().T

    def their_points(image):
        scaled = (cv2.resize(image, None, fx=0.5 ** (scale / 2), fy=0.5 ** (scale / 2)) for scale in range(5))
        sift = np.vstack([vlfeat.dense_sift(each, 16, 4) for each in scaled])
        return np.sqrt(sift / np.maximum(sift.sum(axis=1, keepdims=True), 1e-9)) @ axes + components.offsets

    def compare(name, codebook, encoder, encode):
        vocabulary = codebook.fit(training, rng)
        return row(
            f"Describe and encode an image, {name}",
            "VLFeat and BLAS",
            lambda: [encode(their_points(image), vocabulary.mixture) for image in images],
            lambda: [
                encoder.encode(vocabulary.words(components.project(stage.describe_all([image])))) for image in images
            ],
            len(images),
            repeats=1,
        )

    yield compare("VLAD", KMeans(size=256), Vlad(), lambda points, model: vlfeat.vlad(points, model.means))
    yield compare(
        "Fisher vector",
        Gmm(size=256),
        Fisher(normalize="cell"),
        lambda points, model: vlfeat.fisher(points, model.means, model.variances, model.priors),
    )


def rows():
    rng = np.random.default_rng(0)
    folders = [folder for folder in sorted(CALTECH.iterdir()) if folder.name != "BACKGROUND_Google"]
    images = [
        cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for folder in folders for file in sorted(folder.iterdir())[:20]
    ]
    features, labels = DenseSift().describe_all(images), np.repeat(range(len(folders)), 20)
    yield from descriptor_rows(images[::10], features.descriptors, rng)
    vocabulary = KMeans().fit(TrainingFeatures(labels[:1000], lambda _: iter([features.images(0, 1000)])), rng)
    yield from kernel_rows(vocabulary.words(features), labels)
    yield phog_row(images[::10])
    yield from residual_rows(images[::80], rng)


if __name__ == "__main__":
    with one_thread_each():
        record("stages", ["Stage", "Library", "Its time", "sorf", "Ratio"], rows())
