//! A choice of independent rows, and exact signs of products with the columns of its inverse.
//!
//! Row 0 is `(1, 0, ..)` and holds place 0. So column 0 is the point where the other rows meet, and
//! each other column is the edge on which all rows but one stay tight.

use std::cmp::Ordering;
use std::collections::HashMap;

use exact::integer::{self, Elimination, IBig};

use crate::cone::exact_ray;
use crate::error::Meter;
use crate::numbers::{Inverse, Rows, Table, dot, largest, reduced};

/// A column whose error is a larger share of its size is handed out in integers.
const BLURRED: f64 = 1e-9;

/// Covers the rounding of an error bound.
const ROUND_UP: f64 = 1.02;

/// A vector whose products with the columns are wanted.
pub(super) enum Vector {
    Row(usize),
    /// The only vector of a table, with what [`Rows::normalize`] makes of it.
    Other {
        table: Table,
        floats: Vec<f64>,
        noise: f64,
    },
}

impl Vector {
    pub fn new(rows: &Rows, table: Table) -> Self {
        let mut floats = vec![0.0; rows.stride];
        let noise = rows.normalize(&table, 0, &mut floats[..rows.width]);
        Self::Other { table, floats, noise }
    }

    pub fn floats<'a>(&'a self, rows: &'a Rows) -> &'a [f64] {
        match self {
            Self::Row(row) => rows.get(*row),
            Self::Other { floats, .. } => floats,
        }
    }
}

#[derive(Clone)]
pub(super) struct Basis {
    pub rows: Rows,
    /// For each half of a plain equality, the other half.
    opposites: HashMap<usize, usize>,
    /// The row in each place.
    held: Vec<usize>,
    inverse: Inverse,
    /// For each column, its largest entry and a bound on the error of its entries.
    sizes: Vec<(f64, f64)>,
    /// The inverse in integers, for the rows that were held when it was last needed.
    exact: Elimination,
    exact_rows: Vec<Option<usize>>,
    /// The place there of each place here. Empty while that inverse is out of date.
    exact_places: Vec<usize>,
    /// Work that is not yet charged to a meter.
    work: usize,
}

impl Basis {
    /// `independent` are as many independent rows as there are columns.
    pub fn new(rows: Rows, independent: Vec<usize>) -> Self {
        let (width, inverse) = (rows.width, Inverse::new(&rows, &independent));
        let pairs = rows.opposites().into_iter();
        let mut basis = Self {
            opposites: pairs.flat_map(|(a, b)| [(a, b), (b, a)]).collect(),
            rows,
            held: independent,
            inverse,
            sizes: Vec::new(),
            exact: Elimination::new(width),
            exact_rows: vec![None; width],
            exact_places: Vec::new(),
            work: 0,
        };
        basis.adopt(&[]);
        basis
    }

    pub fn held(&self) -> &[usize] {
        &self.held
    }

    pub fn place_of(&self, row: usize) -> Option<usize> {
        self.held.iter().position(|&held| held == row)
    }

    pub fn opposite(&self, row: usize) -> Option<usize> {
        self.opposites.get(&row).copied()
    }

    /// Takes in as many of `rows` as are independent, and keeps old rows in the other places.
    pub fn adopt(&mut self, rows: &[usize]) {
        let mut wanted = [&[0], rows].concat();
        if !self.sizes.is_empty() && wanted.iter().all(|row| self.held.contains(row)) {
            return;
        }
        let (old, width) = (self.held.clone(), self.rows.width);
        if wanted.len() == width {
            self.held.clone_from(&wanted);
        } else {
            let mut weights = vec![0.0; width];
            for &row in wanted.iter().filter(|row| !old.contains(row)) {
                self.inverse.express(self.rows.get(row), &mut weights);
                let open = (0..width).filter(|&place| !wanted.contains(&self.held[place]));
                let best = open.max_by(|&i, &j| weights[i].abs().total_cmp(&weights[j].abs()));
                if let Some(place) = best {
                    self.inverse.replace(place, &weights);
                    self.held[place] = row;
                }
            }
            self.held.sort_by_key(|&row| row != 0);
        }
        if !self.invert() {
            wanted.extend(old);
            self.held = self.update_exact(&wanted);
            self.invert();
        }
    }

    /// Puts `row` in a place with whose column it has a product that is not zero.
    pub fn pivot(&mut self, place: usize, row: usize) {
        self.held[place] = row;
        self.invert();
    }

    /// Whether floating point proves the rows independent.
    fn invert(&mut self) -> bool {
        self.work += 3 * self.rows.width * self.rows.width * self.rows.stride;
        self.inverse = Inverse::new(&self.rows, &self.held);
        let errors = self.inverse.errors(&self.rows, &self.held);
        let size = |place: usize| {
            let error = errors.as_ref().map_or(f64::INFINITY, |errors| errors[place] * ROUND_UP);
            (largest(self.inverse.column(place).iter().copied()), error)
        };
        self.sizes = (0..self.held.len()).map(size).collect();
        self.exact_places.clear();
        errors.is_some()
    }

    /// Brings the first independent ones of `candidates` into the exact inverse, and returns them.
    fn update_exact(&mut self, candidates: &[usize]) -> Vec<usize> {
        let width = self.rows.width;
        // A row is put over one that is not wanted where that can be done.
        let mut open: Vec<usize> = (0..width).collect();
        open.sort_by_key(|&place| self.exact_rows[place].is_some_and(|r| candidates.contains(&r)));
        let mut chosen = Vec::with_capacity(width);
        for &row in candidates {
            let held = open.iter().copied().find(|&place| self.exact_rows[place] == Some(row));
            let place = held.or_else(|| {
                self.work += 2 * width * width * self.exact_cost();
                self.exact.replace(self.rows.exact(row), &open)
            });
            if let Some(place) = place {
                self.exact_rows[place] = Some(row);
                open.retain(|&other| other != place);
                chosen.push(row);
            }
        }
        chosen
    }

    fn exact_cost(&self) -> usize {
        Meter::multiplication(self.exact.bits())
    }

    fn exact_column(&mut self, place: usize) -> &[IBig] {
        if self.exact_places.is_empty() {
            self.update_exact(&self.held.clone());
            let find = |&row: &usize| self.exact_rows.iter().position(|&held| held == Some(row));
            self.exact_places = self.held.iter().filter_map(find).collect();
        }
        self.exact.column(self.exact_places[place])
    }

    #[inline]
    pub fn product(&self, floats: &[f64], place: usize) -> f64 {
        dot(floats, self.inverse.column(place))
    }

    /// The exact sign of the product of a vector and a column.
    #[inline]
    pub fn sign(&mut self, vector: &Vector, place: usize) -> Ordering {
        let noise = match vector {
            Vector::Row(_) => self.rows.noise,
            Vector::Other { noise, .. } => *noise,
        };
        let value = self.product(vector.floats(&self.rows), place);
        let (size, error) = self.sizes[place];
        self.work += 2 * self.rows.stride;
        if value.abs() > error + noise * size {
            return value.total_cmp(&0.0);
        }
        self.doubtful_sign(vector, place)
    }

    #[cold]
    fn doubtful_sign(&mut self, vector: &Vector, place: usize) -> Ordering {
        let exact = match vector {
            Vector::Row(row) => {
                if let Some(own) = self.place_of(*row) {
                    return (own == place).cmp(&false);
                } else if let Some(own) = self.opposite(*row).and_then(|row| self.place_of(row)) {
                    return false.cmp(&(own == place));
                }
                self.rows.exact(*row).clone()
            }
            Vector::Other { table, .. } => table.exact(0).clone(),
        };
        self.work += exact.len() * self.exact_cost();
        integer::dot(&exact, self.exact_column(place)).cmp(&IBig::ZERO)
    }

    /// A column, in the units of the rows' table.
    pub fn column(&mut self, place: usize) -> Table {
        let (width, (size, error)) = (self.rows.width, self.sizes[place]);
        if !self.exact_places.is_empty() || error > BLURRED * size {
            return Table::from_integers(width, vec![reduced(self.exact_column(place).to_vec())]);
        }
        let entries = self.rows.unbalance(self.inverse.column(place), error).collect();
        let (table, held) = (self.rows.table(), self.held.clone());
        let rows = table.clone();
        Table::lazy(width, entries, &[&table], move |_| {
            let on = held.iter().filter(|&&row| row != held[place]).map(|&row| rows.exact(row));
            reduced(exact_ray(width, on, std::iter::once(rows.exact(held[place]))))
        })
    }

    pub fn charge(&mut self, meter: &mut Meter) -> crate::Result<()> {
        meter.spend(std::mem::take(&mut self.work));
        meter.check(0)
    }
}
