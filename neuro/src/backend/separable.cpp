#include <Eigen/Core>

#include "backend/backend.hpp"

namespace striate::neuro::backend {

// Gaussian elimination with complete pivoting, stopped early. Each step removes one term.
std::vector<SeparableTerm> separable_terms(const Taps& taps) {
    using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    constexpr std::size_t most_terms = 2;
    Matrix rest = Eigen::Map<const Matrix>(taps.values.data(), taps.size.height, taps.size.width);
    const double tolerance = 1e-8 * taps.absolute_sum();
    std::vector<SeparableTerm> terms;
    while (rest.lpNorm<1>() > tolerance) {
        if (terms.size() == most_terms) return {};
        Eigen::Index i = 0;
        Eigen::Index j = 0;
        rest.cwiseAbs().maxCoeff(&i, &j);
        const Eigen::VectorXd column = rest.col(j) / rest(i, j);
        const Eigen::RowVectorXd row = rest.row(i);
        rest.noalias() -= column * row;
        terms.push_back({{column.begin(), column.end()}, {row.begin(), row.end()}});
    }
    return terms;
}

}  // namespace striate::neuro::backend
